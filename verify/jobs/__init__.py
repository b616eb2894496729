"""The verbs that join the layers below: `check`, `run`, `sweep`, `derive` and `replay`, each in a file of its name.

`scenarios` has the runs of `run` and `deriving` its derivations, `grid` the runs of `sweep`, and `verdicts` what all of
them do last.
"""
