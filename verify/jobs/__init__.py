"""The verbs that join the layers below: `check`, `run`, `sweep`, `falsify`, `trajectory`, `derive` and `replay`.

Each is in a file of its name. `scenarios` prepares the runs of `run` and `deriving` its derivations, `grid` has the
runs of `sweep`, `premises` the point that `replay` shows for a derivation, and `verdicts` what all of them do last.
"""
