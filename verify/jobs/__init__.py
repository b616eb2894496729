"""The verbs that join the layers below.

problem        a problem from a user's arguments or a paper's scenario, and its setting
check          claims judged on one problem; the last steps of every job, from results to verdicts
sweep          the same on a grid
trajectory     a run as a table
run            the main job: proofs, a paper's scenarios, a search and the small experiments
falsify        the search; the witnesses of an erratum
best_constant  the best value of an unknown constant
derive         one derivation; the proofs of `run`
referee/       a paper's own proofs, line by line
searches       `make searches`, which keeps what is found for the built-in paper
replay         a certificate, derived again
coq            certificates, checked by Coq
premises       a point that meets a claim's premises, which shows that its derivation is about something
verbs          the verbs of the layers below, returning results that show and save themselves
"""
