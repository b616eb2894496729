"""The paper's main results: what each says in a line, under the part of its claims' ids before the slash."""

MAIN_RESULTS = {
    "thm-2.2": "Below a threshold the risk falls like 1/t, and a modified margin never falls",
    "thm-3.2": "On separable data the mean risk so far tends to 0, however large the stepsize",
    "thm-4.1": "On separable data the oscillation ends by step τ, and the risk then falls like 1/(ηt)",
    "cor-4.2": "A stepsize in proportion to the budget T gives a risk of O(1/T²)",
    "thm-4.3": "Descent whose risk never rises can be as slow as 1/t",
}
