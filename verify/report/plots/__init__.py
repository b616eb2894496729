"""The plots of a page, and the figure of an experiment."""
