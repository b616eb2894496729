"""What belongs to this paper alone: its thresholds and margins, its assumptions, its claims and their derivations.

`whole` makes one `Paper` of them, and `revised` keeps the form in which a changed claim was released.
"""
