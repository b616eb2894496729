"""The runs behind the paper's figures: images, models, sharpness and checkpoints."""
