"""The exact trajectory in ball arithmetic, which alone can refute a claim about descent.

decision      a claim at one exact step, at rising precision and from the nearest start that will do
refutation    what all the doubts about one claim come to
excerpts      a counterexample on a few samples of a large run
certificate   a counterexample as JSON, and its replay
"""
