"""Certificates as Coq proofs. A fault here can make Coq refuse a proof, but not accept a false statement.

theory/     the definitions, the proofs that they are not vacuous, and in Checker/ a checker with its proof
syntax      Coq's syntax for data, and a file that is being written
terms       the prover's terms as data
trees       a derivation's terms as data
settling    the moves that `settle` reports
refutation  a proof of the prover's, step by step
rules, calculus, limits, cover    the prover's rules
reading     a lemma in real variables
derivation  a part of a derivation
formulas    a declared formula, as text and as data
statement   a claim as a reader sees it
project     certificates as the files of a project
folder      writing those, and nothing else
building    running Coq, and reading its answer
"""
