"""The part of the prover that must be trusted. It checks steps and never chooses one.

A statement becomes goals, and a goal is a list of facts that no point is to satisfy. Every function here keeps one
promise: if a point satisfies a goal's facts, with all their terms defined, then some subgoal has such a point too.
"""
