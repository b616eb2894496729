"""The search for counterexamples. Floats climb toward the least slack, and Arb judges what they find.

regime       what the user holds fixed
families     the activations and kinds of data that meet a claim's assumptions
sizes        the numbers of samples and neurons that its premises allow
structure    the discrete part of a case, drawn by Hypothesis
cases        the numbers of many cases at once, and how a point of the optimiser's box becomes them
population   plain float64 runs of a whole population
scoring      how far each case is from the premises, or how near to failing
evolution    differential evolution on that score
witness      one exact case, and what Arb says of it
trial        one climb and its judgement: the unit of work
glances      the plan of the first pass: plain problems, every activation, extreme stepsizes and large problems
survey       what its glances find, and which of them run on
suspects     the cases of a glance that floats fault or leave in doubt, and Arb's judgement of them
shrinking    from a counterexample to a small one
findings     from trials to a verdict
constants    what counterexamples demand of a claim's unknown constant
alterations  tightening claims, and dropping premises by the names that users type
search       one claim's trials, from the first pass to a result
"""
