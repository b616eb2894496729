"""What counterexamples demand of the unknown constant of a claim about descent.

unknown   the claim with its constant, and with a number in its place
failure   one counterexample: how far the constant can move before it stops being one, with a proof
growth    whether a counterexample demands ever more as its problem is stretched
need      the strongest demand of many searches and runs
answer    that demand as a result, and in words
"""
