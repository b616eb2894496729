"""Data sets: the built-in ones and users' own, with their norm and margin."""
