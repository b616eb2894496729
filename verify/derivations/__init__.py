"""Proofs of claims about gradient descent, for every network, data set and step. docs/derivations.md is the manual.

kernel/      the rules, and the check of a certificate: all that must be trusted
replay       a certificate checked, and read out as an argument
narration    checked steps as numbered lines
notation     terms in a claim's own symbols

derive       from a claim to a replayed certificate, or to the reason why there is none
elaboration  from the steps as they are written to applications of rules
deduction    those applications, and the search for the proof of each step of arithmetic
discharge    showing a derivation's conditions from its claim's premises
automatic    the derivations that need not be written
contradiction  whether a claim's premises contradict each other
storage      applications of rules as a certificate holds them
"""
