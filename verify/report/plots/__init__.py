"""The plots of a page, and the figure of an experiment.

figures/    which plots the page shows, and their captions
plot        curves laid out for the page's SVG template
axes        the scales and ticks of those plots
experiment  an experiment's figure, drawn with matplotlib
trajectory  a recorded trajectory's figure, likewise
"""
