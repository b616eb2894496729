"""A paper as a value. `bounds.paper` is one such value, and a user's file may hold another.

- `paper`: the whole, which gives each of its claims a way back to it.
- `standing`: the assumptions that a paper about descent makes without a word.
- `scenario`: a run on which its claims are tested.
- `picture`: the marks and curves that it adds to the picture of a run.
- `risk_bounds`: the bounds on the risk that its claims add to that picture.
"""
