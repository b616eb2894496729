"""The part of a derivation's check that must be trusted. It applies rules, and never chooses or prints one.

A term is read at one step of any run, for one sample i and one neuron j. The start of the run is arbitrary. A term may
lack a value, as log 0 does, and a condition without a value does not hold.

terms         what terms there are, their sorts, and what each depends on
domains       the sign that a term evidently has, and the conditions under which it has a value
normal        the normal form: inner products and means multiplied out
substitution  a term with values put in, at another step, or differentiated
reading       from sympy to terms, and from a claim to what it asks for
arithmetic    a step of arithmetic as a goal in real variables, for the prover's kernel
rules         facts, and the rules that give them
checking      the check of a whole certificate
"""
