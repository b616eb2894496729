"""The page of a report, and the fragments that a notebook shows."""
