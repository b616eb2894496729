"""Judging what users made themselves.

observable                   a quantity written in Python
log, log_*, gaps             a table of logged numbers
recorder, loop, loop_audit   a training loop, by the weights at each step
two_layer                    the paper's network in such a loop
model, module*, declared     any torch module, with constants that are only declared
"""
