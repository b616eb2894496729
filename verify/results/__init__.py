"""What judging produces: the types that hold verdicts, runs, experiments and constants.

`verify.report` shows and saves them. A result's own methods for that import it when they are called, which is the one
import in the project that points up.
"""
