"""The runs behind the paper's figures: images, models, sharpness and checkpoints.

- `train`: takes a model's runs to a given step, or until they have gone far enough, and keeps their checkpoint.
- `history`: what is remembered of a run.
- `two_layer`, `mlp`: the two kinds of model, each with its Hessian. Trajectories take their sharpness from the first.
- `sharpness`: the top eigenvalue of a Hessian.
- `cifar`: the images, and one seed's share of them.
"""
