"""A training loop or a torch module of the user's, whose weights are seen at every step.

recorder         the two ways in: `Recorder` and `check_model`
loop             what judging any loop takes
audit            whether its steps are those of the stated descent
two_layer_loop   the paper's network, under the stated descent or a rule of the user's
model_loop       any torch module, and what is measured on it
predictor        the copy of that module, which is all that needs torch
"""
