"""A training loop or a torch module of the user's, whose weights are seen at every step.

recorder, check_model   the two ways in
loop                    what judging any loop takes
audit                   whether its steps are the stated descent
two_layer_loop          the paper's network, on which a violation can be certified
declared_loop           the same network under a rule of the user's, whose steps are taken as recorded
model_loop              any torch module; predictor copies it, and model_record measures it
"""
