"""The part of the prover that must be trusted. It checks steps and never chooses one.

A statement becomes goals, and a goal is a list of facts that no point is to satisfy. Every function here keeps one
promise: if a point satisfies a goal's facts, with all their terms defined, then some subgoal has such a point too.

terms      sums of monomials, in which all else is written
calculus   elementary functions, their domains and derivatives, and substitution
algebra    common denominators and factors
intervals  interval arithmetic on Arb's numbers, and a term's values on a cell
limits     limits, by asymptotic series
integers   whole variables, floors, and facts about them
goals      facts and goals, and what is evident from them
statement  from a claim to the ways it could fail
rules      the steps of a proof, and the check of a whole one
"""
