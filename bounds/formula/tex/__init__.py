"""Reading LaTeX, by translating it into words of the plain syntax. Whatever has two readings is refused.

- `tokens`: text to tokens, without what only lays them out, and a cursor over them.
- `names`: a letter with its accents and subscript as a variable, and the variables of a whole statement.
- `terms`: sums, products, powers, brackets and functions.
- `sentences`: chains, sets, and the words that tell premises from conclusions.
"""
