"""Judging what users made themselves.

claims_file   a Python file of claims
observable    a quantity written in Python
logs/         a table of logged numbers
loops/        a training loop or a torch module, by the weights at each step
declared      what logs and loops share: constants that are only declared, and the report
"""
