"""The part of a derivation's check that must be trusted. It applies rules, and never chooses or prints one.

A term is read at one step of any run, for one sample i and one neuron j. The start of the run is arbitrary. A term may
lack a value, as log 0 does, and a condition without a value does not hold. Terms are syntax trees, and are not the
prover's sums of monomials, which forget where they lack a value.

terms       what terms there are, what each depends on, its evident sign, and where it has a value
normal      the normal form, and a term with values put in, at another step, or differentiated
reading     from sympy to terms, and from a claim to what it asks for
arithmetic  a step of arithmetic as a goal in real variables, for the prover's kernel
rules       facts, the rules that give them, and the check of a whole certificate
"""
