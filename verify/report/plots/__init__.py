"""The plots of a page, and the figures that are saved beside it.

plot     curves and axes, laid out for the page's SVG template
run      the plots of a run and of a claim along it, with their captions
sweep    the plots across the runs of a sweep
figures  experiments and trajectories, drawn with matplotlib
"""
