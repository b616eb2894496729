"""The runs behind the paper's figures: images, models, sharpness and checkpoints.

- `train`: takes a model's runs to a given step, or until they have gone far enough.
- `history`, `checkpoint`: what is remembered of a run, and the file from which it resumes.
- `two_layer`, `mlp`: the two kinds of model.
- `sharpness`: the largest eigenvalue of a Hessian.
- `library`: numpy or torch, so that a measurement is written once for every device.
- `cifar`, `sample`: the images, and one seed's share of them.
- `image_models`: the paper's set-ups on those images.
"""
