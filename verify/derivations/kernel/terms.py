"""Terms: their heads and sorts, what each depends on, its evident sign, and the conditions for it to have a value.

Nothing here simplifies.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum
from fractions import Fraction
from functools import lru_cache, reduce
from itertools import product
from math import prod
from typing import Any, NamedTuple

MAX_SIZE = 20_000
MAX_DEPTH = 60


class Refused(Exception):
    """Raised when a term cannot be built or a rule does not apply. The message gives the reason."""


def require(condition: object, reason: str) -> None:
    """Raise Refused, with the reason, unless the condition holds."""
    if not condition:
        raise Refused(reason)


class Sort(StrEnum):
    """What kind of value a term has. Whether it is per sample or per neuron shows in what it depends on."""

    REAL = "R"
    WEIGHTS = "W"
    DATA = "D"
    SAMPLE = "S"
    TRUTH = "T"


SORT_NAMES = {"R": "a number", "W": "a weight vector", "D": "a data vector", "S": "a sample", "T": "a condition"}


class _Head(NamedTuple):
    """A kind of term: its sort for each pattern of its arguments' sorts, and the pattern of its label."""

    sorts: dict[str, str]
    label: str = ""


_NAME, _RATIONAL = r"[^\W\d]\w*", r"-?[0-9]{1,1000}(/[1-9][0-9]{0,999})?"
_FUNCTIONS = "abs exp log sin cos atan tanh erf softplus sigmoid expm1 loss psi iota d_loss d_psi d_iota"

_HEADS = {
    # Arithmetic. Sums and products also make linear combinations of vectors.
    "number": _Head({"": "R"}, _RATIONAL),
    "pi": _Head({"": "R"}),
    "add": _Head({"RR+": "R", "WW+": "W", "DD+": "D"}),
    "mul": _Head({"RR+": "R", "R+WR*|WR+": "W", "R+DR*|DR+": "D"}),
    "power": _Head({"R": "R"}, _RATIONAL),
    "call": _Head({"R": "R"}, _FUNCTIONS.replace(" ", "|")),
    "min": _Head({"R+": "R"}),
    "max": _Head({"R+": "R"}),
    "if": _Head({"TRR": "R"}),
    # Variables
    "variable": _Head({"": "R"}, _NAME),
    "weight_variable": _Head({"": "W"}, _NAME),
    "data_variable": _Head({"": "D"}, _NAME),
    # The problem
    "constant": _Head({"": "R"}, _NAME),
    "i": _Head({"": "S"}),
    "sample": _Head({"": "S"}, "[1-9][0-9]{0,8}"),
    "x": _Head({"S": "D"}),
    "y": _Head({"S": "R"}),
    "a": _Head({"": "R"}),
    "phi": _Head({"R": "R"}),
    "d_phi": _Head({"R": "R"}),
    "output": _Head({"SW": "R"}),
    "output_gradient": _Head({"SW": "W"}),
    "gradient": _Head({"W": "W"}),
    "comparator": _Head({"": "W"}),
    "direction": _Head({"": "D"}),
    # Vectors
    "origin": _Head({"": "W"}),
    "data_origin": _Head({"": "D"}),
    "inner": _Head({"WW|DD": "R"}),
    "norm": _Head({"W|D": "R"}),
    "block": _Head({"W": "D"}),
    # Over the samples or the neurons
    "mean": _Head({"R": "R"}),
    "least": _Head({"R": "R"}),
    "worst": _Head({"R": "S"}),
    "every": _Head({"T": "T"}),
    "neuron_mean": _Head({"R": "R"}),
    "every_neuron": _Head({"T": "T"}),
    # The run. With a condition for e, first(P, e) says that P was reached and e held there.
    "t": _Head({"": "R"}),
    "w": _Head({"": "W"}),
    "start": _Head({"": "W"}),
    "total": _Head({"R": "R"}),
    "first": _Head({"TR": "R", "TT": "T"}),
    "reached": _Head({"T": "T"}),
    "always": _Head({"T": "T"}),
    # Conditions. `holds` is an assumption, with values for its constants.
    "le": _Head({"RR": "T"}),
    "lt": _Head({"RR": "T"}),
    "eq": _Head({"RR": "T"}),
    "and": _Head({"T*": "T"}),
    "or": _Head({"T*": "T"}),
    "not": _Head({"T": "T"}),
    "holds": _Head({"R*": "T"}, r"[\w-]+"),
}

RELATIONS = ("le", "lt", "eq")
VARIABLES = ("variable", "weight_variable", "data_variable")
HISTORY = ("total", "first", "reached", "always")
TWO_VALUED = ("reached", "always", "every", "every_neuron")
"""The conditions that always have a value, and so can stand under `not`."""

# A term depends on its variables and constants, each known by its head and label, and on some of these.
SAMPLE, NEURON, WEIGHTS, STEP, START, PAST = "i", "j", "w", "t", "start", "past"
MOVING = frozenset({WEIGHTS, STEP, PAST})
"""What changes along a run."""

BOUND = {
    **dict.fromkeys(("mean", "least", "worst", "every"), frozenset({SAMPLE})),
    **dict.fromkeys(("neuron_mean", "every_neuron"), frozenset({NEURON})),
    **dict.fromkeys(HISTORY, MOVING),
}
"""What each binder lets vary in its arguments."""

_BRINGS = {
    **{head: {head} for head in (SAMPLE, WEIGHTS, STEP, START)},
    **{head: {NEURON} for head in ("a", "block")},
    **{head: {STEP, PAST} for head in HISTORY},
}

Signs = frozenset[int]
POSITIVE, NONNEGATIVE, ANY = frozenset({1}), frozenset({0, 1}), frozenset({-1, 0, 1})

CONSTANT_SIGNS = {
    **dict.fromkeys(("n", "m", "b", "stepsize", "eta", "gamma", "alpha"), POSITIVE),
    **dict.fromkeys(("rho", "beta", "kappa", "slope", "beta_tilde"), NONNEGATIVE),
}
_POSITIVE_FUNCTIONS = ("exp", "softplus", "sigmoid", "loss")
_JOINS: dict[str, Callable[[tuple[int, int]], int]] = {"mul": prod, "min": min, "max": max}


class Tree:
    """A term: a head with a label and arguments. It is never changed, and two are equal if they are written alike."""

    __slots__ = ("_hash", "args", "depends", "depth", "head", "key", "label", "size", "sort")

    def __init__(self, head: str, *args: "Tree", label: str = "") -> None:
        self.head, self.label, self.args = head, label, args
        self.sort: Sort = _sort(head, label, "".join(arg.sort for arg in args))
        self.size: int = 1 + sum(arg.size for arg in args)
        self.depth: int = 1 + max((arg.depth for arg in args), default=0)
        require(self.size <= MAX_SIZE, f"a term has more than the limit of {MAX_SIZE:,} parts")
        require(self.depth <= MAX_DEPTH, f"a term is nested beyond the limit of {MAX_DEPTH} levels")
        inside: frozenset[str] = frozenset().union(*(arg.depends for arg in args))
        own = {self.name} if head in (*VARIABLES, "constant") else _BRINGS.get(head, set())
        self.depends: frozenset[str] = inside - BOUND.get(head, frozenset()) | own
        self.key: tuple[Any, ...] = (head, label, *(arg.key for arg in args))
        self._hash = hash((head, label, args))
        self._check_arguments()

    @property
    def name(self) -> str:
        """How `depends` lists this term, if it is a variable, a constant, i or w."""
        return f"{self.head} {self.label}".strip()

    @property
    def rational(self) -> Fraction:
        """The value of a number, or the exponent of a power."""
        return Fraction(self.label)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Tree) and self._hash == other._hash and self.key == other.key)

    def __lt__(self, other: "Tree") -> bool:
        return self.key < other.key

    def __repr__(self) -> str:
        return self.name + (f"({', '.join(map(repr, self.args))})" if self.args else "")

    def _check_arguments(self) -> None:
        if self.head in ("first", "reached", "always"):
            require(not self.args[0].depends & {SAMPLE, NEURON}, f"the condition of {self.head} has a free index")
        if self.head == "holds":
            fixed = all(name.startswith("constant ") for name in self.depends)
            require(fixed, "the constants of an assumption must be made of constants of the problem")
        if self.head == "not":
            require(self.args[0].head in TWO_VALUED, f"{self.args[0].head} cannot be negated")


def _sort(head: str, label: str, given: str) -> Sort:
    require(head in _HEADS and re.fullmatch(_HEADS[head].label, label), f"there is no term {head:.20} {label:.20}")
    for pattern, sort in _HEADS[head].sorts.items():
        if re.fullmatch(pattern, given):
            return Sort(sort)
    raise Refused(f"{label or head} cannot take {' and '.join(SORT_NAMES[s] for s in given[:9]) or 'nothing'}")


def number(value: int | Fraction) -> Tree:
    return Tree("number", label=str(value))


def constant(name: str) -> Tree:
    return Tree("constant", label=name)


def gathered(head: str, *terms: Tree) -> Tree:
    """The sum or product of the terms in a fixed order. Inner sums and products are left as they are."""
    return Tree(head, *sorted(terms)) if len(terms) > 1 else terms[0] if terms else number(int(head == "mul"))


def subterms(*terms: Tree) -> Iterator[Tree]:
    """The terms and all their parts, once each, with the parts of a term before it."""
    seen: set[Tree] = set()

    def visit(term: Tree) -> Iterator[Tree]:
        if term not in seen:
            seen.add(term)
            for arg in term.args:
                yield from visit(arg)
            yield term

    for term in terms:
        yield from visit(term)


def conjuncts(*conditions: Tree) -> tuple[Tree, ...]:
    """The conditions, with each `and` taken apart."""
    require(all(condition.sort is Sort.TRUTH for condition in conditions), "a condition is needed, such as L <= 1")
    return tuple(part for each in conditions for part in (conjuncts(*each.args) if each.head == "and" else [each]))


def negation(condition: Tree) -> Tree:
    """The condition that holds where this one has a value and is false."""
    args = condition.args
    match condition.head:
        case "le" | "lt":
            return Tree("lt" if condition.head == "le" else "le", *reversed(args))
        case "eq":
            return Tree("or", Tree("lt", *args), Tree("lt", *reversed(args)))
        case "and" | "or":
            return Tree("or" if condition.head == "and" else "and", *map(negation, args))
        case "not":
            return args[0]
    return Tree("not", condition)


ZERO, ONE, TRUE = number(0), number(1), Tree("and")
INDEX, W, T = Tree("i"), Tree("w"), Tree("t")


# Signs and domains


@lru_cache(maxsize=1 << 14)
def signs(term: Tree) -> Signs:
    """The signs that a number can have where it has a value, as far as its form shows. It is never empty."""
    parts = [signs(arg) for arg in term.args if arg.sort is Sort.REAL]
    match term.head:
        case "number":
            return frozenset({(term.rational > 0) - (term.rational < 0)})
        case "constant":
            return CONSTANT_SIGNS.get(term.label, ANY)
        case "t" | "norm":
            return NONNEGATIVE
        case "call":
            return POSITIVE if term.label in _POSITIVE_FUNCTIONS else NONNEGATIVE if term.label == "abs" else ANY
        case "add" | "mean" | "neuron_mean":
            return _of_sum(parts)
        case "total":
            return _of_sum(parts) | {0}
        case "mul" | "min" | "max":
            return reduce(lambda left, right: frozenset(map(_JOINS[term.head], product(left, right))), parts)
        case "power":
            k = term.rational
            found = frozenset(sign if k % 2 == 1 else abs(sign) for sign in parts[0] if sign or k > 0)
            return POSITIVE if k == 0 else found or ANY
        case "least" | "first" | "if":
            return frozenset().union(*parts)
    return ANY


def _of_sum(parts: list[Signs]) -> Signs:
    nonzero = frozenset().union(*parts) - {0}
    return ANY if len(nonzero) == 2 else nonzero | ({0} if all(0 in part for part in parts) else set())


def unless_evident(conditions: Iterable[Tree]) -> frozenset[Tree]:
    """The conditions, less each 0 < e or 0 ≤ e that holds by its form wherever e has a value."""
    allowed = {"lt": POSITIVE, "le": NONNEGATIVE}
    return frozenset(
        c for c in conditions if not (c.head in allowed and c.args[0] == ZERO and signs(c.args[1]) <= allowed[c.head])
    )


@lru_cache(maxsize=1 << 14)
def needs(term: Tree) -> frozenset[Tree]:
    """Conditions that all hold just where the term has a value.

    An `and` or an `or` may have a value elsewhere too, since one part can decide it.
    """
    inner: frozenset[Tree] = frozenset().union(*map(needs, term.args))
    match term.head:
        case "reached" | "always" | "every" | "every_neuron" | "holds":
            return frozenset()
        case "first" if term.sort is Sort.TRUTH:
            return frozenset()
        case "first":
            when, value = term.args
            there = (Tree("first", when, c) if c.depends & MOVING else c for c in needs(value))
            return frozenset({Tree("reached", when), *there})
        case "total":
            return frozenset(Tree("always", c) for c in inner)
        case "mean" | "least" | "worst" | "neuron_mean":
            every = "every_neuron" if term.head == "neuron_mean" else "every"
            return frozenset(Tree(every, c) if c.depends & BOUND[every] else c for c in inner)
        case "if":
            test, yes, no = term.args
            require(not needs(test), "the condition of a case may lack a value")
            # Only a test with a negation can be told to be false, and `negation` refuses any other.
            unless = ((negation(test), yes), (test, no))
            return frozenset(Tree("or", other, c) for other, branch in unless for c in needs(branch))
        case "sample" if term.label != "1":
            return frozenset({Tree("le", number(int(term.label)), constant("n"))})
        case "call" if term.label == "log":
            return inner | unless_evident([Tree("lt", ZERO, *term.args)])
        case "power":
            return inner | unless_evident(_of_power(term))
    return inner


def _of_power(power: Tree) -> list[Tree]:
    (base,), k = power.args, power.rational
    if k.denominator != 1:
        return [Tree("lt" if k < 0 else "le", ZERO, base)]
    if k >= 0:
        return []
    return [Tree("lt", ZERO, base) if signs(base) <= NONNEGATIVE else negation(Tree("eq", ZERO, base))]
