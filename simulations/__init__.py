"""Gradient descent: data, networks, engines and the training behind the paper's figures. It knows no claim.

The public names are those that `verify` exports. In reading order:

- `data/`: data sets, built in or read.
- `problem`: the data, network, start and stepsize of a run.
- `engines/`: the descent itself.
- `training/`: the runs behind the paper's figures.
- `cache`: the folder for downloads and compiled code.
"""
