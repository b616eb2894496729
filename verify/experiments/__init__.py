"""The paper's experiments, with each of its observations judged by a rule fixed beforehand.

run_experiment  the experiments by id, and the checks of their arguments
bench           makes an experiment's runs, and gathers its result
checking        checks the claims on those runs while they are made
phases          where a run oscillates, and where it has settled
observations    what the paper saw, and the rule that judges each seed
panels          the plots that the experiments share
on_points       Figures 2(a–c) and 4
on_images       Figures 1, 2(d–f) and 3
budgets         the runs that compare a stepsize that grows with T with a monotone one
acceleration    the two experiments on that comparison
"""
