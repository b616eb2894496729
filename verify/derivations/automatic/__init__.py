"""The derivations that nobody writes. Nothing here is trusted: what it finds goes to the kernel like any other.

search  from goals, premises and cited facts to a deduction
"""
