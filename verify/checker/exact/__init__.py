"""The exact trajectory in ball arithmetic, which alone can refute a claim about descent.

path          the exact steps, at one precision
decision      a claim at one of them, at rising precision
escalation    a doubtful step of a float run, from the nearest start that will do
pursuit       what all the doubts about one claim come to
shrinking     a counterexample on a few samples of a large run; excerpts has the small problems to try
certificate   a counterexample as JSON
replay        confirming that JSON
"""
