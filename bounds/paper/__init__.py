"""What belongs to this paper alone: its thresholds and margins, its assumptions, its claims and their derivations.

`contents` makes one `Paper` of them, and `editions` has the claims as earlier releases stated them.
"""
