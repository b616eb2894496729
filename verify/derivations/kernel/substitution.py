"""A term with values put in, at another step of the run, or differentiated."""

from collections.abc import Callable, Mapping

from verify.derivations.kernel.domains import needs
from verify.derivations.kernel.normal import make
from verify.derivations.kernel.terms import (
    BOUND,
    HISTORY,
    MOVING,
    NEURON,
    ONE,
    SAMPLE,
    TRUE,
    VARIABLES,
    ZERO,
    Refused,
    Sort,
    T,
    Term,
    W,
    constant,
    number,
    require,
)

NEXT_WEIGHTS = make("add", W, make("mul", number(-1), constant("stepsize"), make("gradient", W)))
"""The definition of gradient descent: the next weights are w − η̃∇L(w)."""

_CAPTURES = {
    SAMPLE: "a value that depends on the sample cannot enter a mean or minimum over the samples",
    NEURON: "a value that depends on the neuron cannot enter a mean over the neurons",
    **dict.fromkeys(MOVING, "a value that changes along the run cannot enter total, first, reached or always"),
}


def substitute(term: Term, values: Mapping[Term, Term]) -> Term:
    """The term with values for some of its variables, its constants, the sample i or the weights w, all at once.

    This is the one place where a term enters a binder, so it is where a capture is refused.
    """
    for key, value in values.items():
        require(key.head in (*VARIABLES, "constant", "i", "w"), f"{key.head} is no variable")
        require(key.sort is value.sort, f"the value for {key.label or key.head} is of another sort")
    return _substitute(term, values)


def _substitute(term: Term, values: Mapping[Term, Term]) -> Term:
    free = {key: value for key, value in values.items() if key.name in term.depends}
    if not free or term in free:
        return free.get(term, term)
    for varied in sorted(BOUND.get(term.head, ())):
        require(all(varied not in value.depends for value in free.values()), _CAPTURES[varied])
    return make(term.head, *(_substitute(arg, free) for arg in term.args), label=term.label)


def later(term: Term, since: Term | None = None) -> Term:
    """The term whose value is this one's at the next step. If `since` is given, it must have been reached."""

    def of_history(fold: Term) -> Term:
        if fold.head == "total":
            return make("add", fold, *fold.args)
        if fold.head == "always" and not needs(fold.args[0]):
            return make("and", fold, *fold.args)
        require(fold.head == "first" and fold.args[0] == since, f"this {fold.head}(…) has no known next value")
        return fold

    return _moved(term, NEXT_WEIGHTS, make("add", T, ONE), of_history)


def at_start(term: Term) -> Term:
    """The term whose value is this one's at step 0."""

    def of_history(fold: Term) -> Term:
        require(fold.head in ("total", "always"), f"this {fold.head}(…) has no known value at the start")
        return ZERO if fold.head == "total" else TRUE

    return _moved(term, Term("start"), ZERO, of_history)


def at_first(term: Term, condition: Term) -> Term:
    """A term whose value is this one's at the first step that meets the condition."""

    def of_history(fold: Term) -> Term:
        # `first` of a condition is false where the condition itself has no value, so only a number is taken out.
        is_now = fold.head == "first" and fold.sort is Sort.REAL and fold.args[0] == condition
        return fold.args[1] if is_now else fold

    return _moved(term, W, T, of_history)


def _moved(term: Term, weights: Term, step: Term, of_history: Callable[[Term], Term]) -> Term:
    if not term.depends & MOVING:
        return term
    if term.head in HISTORY:
        return of_history(term)
    if term in (W, T):
        return weights if term == W else step
    return make(term.head, *(_moved(arg, weights, step, of_history) for arg in term.args), label=term.label)


def derivative(term: Term, variable: Term) -> Term:
    """The derivative of a number or a vector in a variable that it depends on.

    φ is continuous and piecewise C¹, so through φ this is right almost everywhere, which is enough to integrate.
    """
    if term == variable:
        return ONE
    args = term.args
    slopes = {k: derivative(arg, variable) for k, arg in enumerate(args) if variable.name in arg.depends}
    match term.head:
        case "add":
            return make("add", *slopes.values())
        case "mul":
            return make("add", *(make("mul", *args[:k], slope, *args[k + 1 :]) for k, slope in slopes.items()))
        case "power" if term.rational.denominator == 1 and term.rational:
            return make("mul", number(term.rational), make("power", *args, label=str(term.rational - 1)), slopes[0])
        case "output":
            return make("inner", make("output_gradient", *args), slopes[1])
        case "phi":
            return make("mul", make("d_phi", *args), slopes[0])
    raise Refused(f"{variable.label} may occur only in sums, products, whole powers, f and φ")
