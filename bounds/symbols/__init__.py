"""What formulas are made of.

- `quantity`: the symbols, which are constant, measured or defined.
- `functions`: named functions of one real variable.
- `operators`: over the samples, over one step, and over the run so far.
- `symbolic`: vectors and neurons, their operators, and the sort of a formula.
- `unevaluated`: building any of these without sympy's evaluation.
"""
