"""Reading LaTeX, by translating it into words of the plain syntax. Whatever has two readings is refused.

- `tokens`: text to tokens, without what only lays them out.
- `cursor`: a place among the tokens, and errors that point there.
- `signs`: brackets, relations, and the words between conditions.
- `names`: a letter with its accents and subscript, as a variable.
- `variables`: the variables of all the texts of one statement, and the doubts that only all of them settle.
- `neighbours`: when factors side by side may be no product.
- `terms`: sums, products, powers, brackets and functions.
- `sets`: intervals and number sets, as conditions.
- `scope`: when the premises of a sentence may not simply hold together.
- `sentences`: chains, and the words that tell premises from conclusions.
"""
