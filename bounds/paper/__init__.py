"""What belongs to this paper alone: its thresholds and margins, its assumptions, and its claims."""
