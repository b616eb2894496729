"""Proofs of claims about gradient descent, for every network, data set and step. docs/derivations.md is the manual.

kernel/      the rules, and the check of a certificate: all that must be trusted
replay       a certificate checked, and read out as an argument
real_replay  the same for a claim in real variables
narration    checked steps as numbered lines
notation     terms in a claim's own symbols

derive       from a claim to a replayed certificate, or to the reason why there is none
real         the verdict on a claim in real variables, in named steps where it can be
automatic/   the search for a derivation where none is written
elaboration  from the written steps to applications of rules
preview      the fact that a step gives, as `print` shows it
deduction    those applications, the search for the proof of each step of arithmetic, and their JSON
recall       the automatic search, looked up in the memo
entailment   whether a line of a proof follows from what it cites
countermodel values that defeat such a step
opinions     one verdict from a claim's derivation and its runs
"""
