"""What belongs to this paper alone: its thresholds and margins, its assumptions, its claims and their derivations.

`results` names its main results, and `revised` keeps the form in which a changed claim was released.
"""
