"""The paper's experiments, with each of its observations judged by a rule fixed beforehand.

run_experiment  the experiments by id, and the checks of their arguments
bench           makes an experiment's runs, checks the claims on them, and gathers its result
phases          where a run oscillates, and where it has settled
observations    what the paper saw, and the rule that judges each seed
panels          the plots that the experiments share
on_points       Figures 2(a–c) and 4
on_images       Figures 1, 2(d–f) and 3
acceleration    the two experiments that compare a stepsize that grows with T with a monotone one
"""
