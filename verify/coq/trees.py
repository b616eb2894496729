"""Formulas as the checker's trees, and the terms of a derivation among them."""

from fractions import Fraction
from functools import partial, reduce

from flint import fmpq

from verify.coq.syntax import Source, applied, code, rational
from verify.derivations.kernel.terms import Sort, Tree


def _titled(names: str) -> dict[str, str]:
    return {name: name.title().replace("_", "").replace("-", "") for name in names.split()}


ELEMENTARY = {
    **_titled("abs sqrt tan sinh cosh tanh floor softplus sigmoid loss psi iota d_loss d_psi d_iota log2 log10 expm1"),
    **{"exp": "Exponential", "log": "Ln", "sin": "Sine", "cos": "Cosine", "erf": "ErrorFunction", "ceiling": "Ceil"},
    **{"asin": "Arcsin", "acos": "Arccos", "atan": "Arctan", "log1p": "Log1p"},
}
"""The checker's name for each function of a real variable, by its own name in lower case."""

SIGNED = {**_titled("rho beta kappa alpha gamma beta_tilde slope"), "b": "Scale"}
"""The constants that have a sign, and that a problem leaves open."""

ASSUMED = {
    name: f"Is{title}"
    for name, title in _titled("1A 1B 1C 2A 2B 2C 3 network two-layer slope sigmoid two-point").items()
}

SAMPLE, NEURON, START, NOW = (f"(Name {name})" for name in ("Sample", "Neuron", "Start", "Now"))
SAMPLES, NEURONS = "(Leaf Samples)", "(Leaf Neurons)"


def unary(head: str, u: str) -> str:
    return applied("Unary", head, u)


def binary(head: str, u: str, v: str) -> str:
    return applied("Binary", head, u, v)


def number(q: int | Fraction | fmpq) -> str:
    return applied("Leaf", applied("Number", rational(q)))


def index(k: int) -> str:
    return applied("Leaf", applied("Index", k))


def name_of(head: str, label: str) -> str:
    """The checker's name for a variable or a constant, by the head and the label that it has in a derivation."""
    if head == "constant" and label in SIGNED:
        return applied("Constant", SIGNED[label])
    return applied("Named", code(label if head == "variable" else f"{head} {label}"))


FIXED = {"n": unary("Count", SAMPLES), "m": unary("Count", NEURONS), "eta": "(Leaf Eta)", "stepsize": "(Leaf Stepsize)"}
"""The constants that a problem fixes."""

_LEAVES = {
    "pi": "(Leaf HalfTurn)",
    "i": SAMPLE,
    "a": unary("NeuronSign", NEURON),
    "comparator": "(Leaf Comparator)",
    "direction": "(Leaf Direction)",
    "origin": "(Leaf Origin)",
    "data_origin": "(Leaf PointZero)",
    "t": unary("Count", NOW),
    "w": binary("Iterate", START, NOW),
    "start": START,
    "and": "(Leaf Top)",
    "or": "(Leaf Bottom)",
}
_UNARY = {"x": "SamplePoint", "y": "Label", "phi": "Phi", "d_phi": "DPhi", "gradient": "Gradient", "not": "Not"}
_BINARY = {
    **{"min": "Min", "max": "Max", "le": "AtMost", "lt": "Below", "eq": "Equal", "and": "And", "or": "Or"},
    **{"output": "Output", "output_gradient": "OutputGradient"},
}
_BINDERS = {
    "mean": ("Mean", "Sample", SAMPLES),
    "worst": ("Worst", "Sample", SAMPLES),
    "every": ("Every", "Sample", SAMPLES),
    "neuron_mean": ("Mean", "Neuron", NEURONS),
    "every_neuron": ("Every", "Neuron", NEURONS),
    "total": ("Sum", "Now", NOW),
    "always": ("Every", "Now", NOW),
    "reached": ("Reached", "Now", NOW),
}
_SPACES = {Sort.REAL: "", Sort.WEIGHTS: "Weights", Sort.DATA: "Point"}


def tree(source: Source, term: Tree) -> str:
    """A term of a derivation. The conditions under which it has a value are left for the checker to add."""
    if term.head == "or" and [arg.head for arg in term.args] == ["lt", "lt"]:
        left, right = (arg.args for arg in term.args)
        # This is how the kernel says that two numbers differ, which the checker can tell from their factors.
        if left == right[::-1]:
            return source.shared(unary("Not", tree(source, Tree("eq", *left))))
    return source.shared(_headed(term, [tree(source, arg) for arg in term.args]))


def _headed(term: Tree, args: list[str]) -> str:
    head, label = term.head, term.label
    if head in _LEAVES and not args:
        return _LEAVES[head]
    if head in _UNARY:
        return unary(_UNARY[head], *args)
    if head in _BINARY:
        return reduce(partial(binary, _BINARY[head]), args)
    if head in _BINDERS:
        return applied("Bind", *_BINDERS[head], *args)
    match head:
        case "number":
            return number(term.rational)
        case "sample":
            return index(int(label) - 1)
        case "constant" if label in FIXED:
            return FIXED[label]
        case "add":
            return reduce(partial(binary, _SPACES[term.sort] + "Plus"), args)
        case "mul":
            *numbers, last = (args[k] for k in sorted(range(len(args)), key=lambda k: term.args[k].sort != Sort.REAL))
            return binary(_SPACES[term.sort] + "Times", reduce(partial(binary, "Times"), numbers), last)
        case "power":
            return binary("Raised", args[0], number(term.rational))
        case "call":
            return unary(applied("Of", ELEMENTARY[label]), *args)
        case "if":
            return applied("Cases", *args)
        case "inner":
            return binary("Dot" if term.args[0].sort is Sort.DATA else "Inner", *args)
        case "norm":
            return unary("PointNorm" if term.args[0].sort is Sort.DATA else "Norm", *args)
        case "block":
            return binary("Block", args[0], NEURON)
        case "least":
            return applied("Let", "Sample", applied("Bind", *_BINDERS["worst"], *args), *args)
        case "first":
            there = applied("Let", "Now", applied("Bind", "First", "Now", NOW, args[0]), args[1])
            is_reached = applied("Bind", *_BINDERS["reached"], args[0])
            return binary("And", is_reached, there) if term.sort is Sort.TRUTH else there
        case "holds":
            # The γ of the two points is a constant of the problem to a derivation, and the assumption's own here.
            own = applied("Name", name_of("constant", "gamma_two")) if label == "two-point" else number(0)
            return unary(applied("Assumed", ASSUMED[label]), *(args or [own]))
    return applied("Name", name_of(head, label))
