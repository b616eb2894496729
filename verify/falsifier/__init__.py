"""The search for counterexamples. Floats climb toward the least slack, and Arb judges what they find.

space            what the user holds fixed, and the activations, data and sizes that a claim allows
cases            the problems that are tried: their discrete structure, and their numbers
scoring          how far each case is from the premises, or how near to failing
candidate        one exact case, and what Arb says of it
trial            one climb by differential evolution, and its judgement: the unit of work
first_pass       the scans before the trials: ordinary problems, every activation, extreme stepsizes and large sizes
shrinking        from a counterexample to a small one
search           one claim's search, from the first pass to a verdict; tightening claims and dropping premises
needed_constant  what counterexamples demand of a claim's unknown constant
"""
