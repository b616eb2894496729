"""The referee of a paper's own proofs. docs/proofs.md is the manual.

steps      whether each line follows from what it cites, and so its status
truth      whether it is true: by the prover, runs, a derivation and the search
citations  what a line cites, and which proofs are to be judged
"""
