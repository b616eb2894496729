"""What belongs to this paper alone: its thresholds and margins, its assumptions, its claims and their derivations.

`proofs` has the paper's own proofs, and searches.txt.xz what has been found for all these.
`contents` makes one `Paper` of them, and `editions` has the claims as earlier releases stated them.
"""
