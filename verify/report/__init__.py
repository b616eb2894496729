"""Showing results: in a terminal, in a notebook, and as a folder of CSV, JSON and HTML."""
