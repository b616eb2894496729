"""From sympy's expressions to terms, and from a claim to what it asks for. Nothing here asks sympy to evaluate."""

from fractions import Fraction
from functools import lru_cache

import sympy
from sympy import Basic

from bounds.claim import Assumption, Claim, Kind, Premise, formulas
from bounds.descent import definitions
from bounds.descent.vocabulary import t, y
from bounds.paper.premises import ASSUMPTIONS, NETWORK
from bounds.paper.vocabulary import MEANINGS
from bounds.source import is_derivable
from bounds.symbols import functions, operators, symbolic
from bounds.symbols.quantity import Constant, Defined, Free, Quantity, parts
from verify.derivations.kernel.normal import at_start, later, make, minus, substitute
from verify.derivations.kernel.terms import (
    INDEX,
    ONE,
    POSITIVE,
    SAMPLE,
    TRUE,
    Refused,
    T,
    Tree,
    W,
    conjuncts,
    constant,
    negation,
    number,
    require,
    signs,
)

KNOWN_ASSUMPTIONS = {**ASSUMPTIONS, NETWORK.name: NETWORK}

LEAVES: dict[Basic, Tree] = {
    t: T,
    y: Tree("y", INDEX),
    definitions.x_i: Tree("x", INDEX),
    definitions.a_j: Tree("a"),
    definitions.w: W,
    definitions.w_0: Tree("start"),
    definitions.origin: Tree("origin"),
    definitions.comparator: Tree("comparator"),
    definitions.direction: Tree("direction"),
    sympy.pi: Tree("pi"),
    sympy.E: Tree("call", ONE, label="exp"),
    sympy.true: TRUE,
    sympy.false: Tree("or"),
}
FUNCTIONS: dict[type, str] = {
    function: function.__name__.lower()
    for module, names in (
        (sympy, "Abs exp log sin cos atan tanh erf"),
        (functions, "softplus sigmoid expm1 loss psi iota d_loss d_psi d_iota"),
    )
    for function in (getattr(module, name) for name in names.split())
}
HEADS: dict[type, str] = {
    sympy.Add: "add",
    sympy.Mul: "mul",
    sympy.Min: "min",
    sympy.Max: "max",
    sympy.Le: "le",
    sympy.Lt: "lt",
    sympy.Eq: "eq",
    sympy.And: "and",
    sympy.Or: "or",
    sympy.Not: "not",
    operators.sample_mean: "mean",
    operators.sample_min: "least",
    operators.total: "total",
    symbolic.grad_L_at: "gradient",
    **{getattr(symbolic, name): name for name in ("inner", "norm", "block", "neuron_mean", "phi", "d_phi", "worst")},
}
"""The operations that are a head of the same arguments."""

VARIABLE_HEADS: dict[type, str] = {
    sympy.Symbol: "variable",
    Free: "variable",
    symbolic.WeightVector: "weight_variable",
    symbolic.DataVector: "data_variable",
}


@lru_cache(maxsize=1 << 14)
def read(expr: Basic) -> Tree:
    """The term of an expression, with every name written out. A "for any" parameter is a variable."""
    if expr in LEAVES:
        return LEAVES[expr]
    if expr in MEANINGS:
        return read(MEANINGS[expr])
    if isinstance(expr, sympy.Rational):
        return number(Fraction(expr.p, expr.q))
    if type(expr) in VARIABLE_HEADS:
        return Tree(VARIABLE_HEADS[type(expr)], label=expr.name)
    if isinstance(expr, Defined):
        return read(expr.definition)
    if isinstance(expr, Constant):
        return constant(expr.name)
    require(not isinstance(expr, Quantity), f"{expr} is measured by Python code and has no definition")
    if isinstance(expr, sympy.Piecewise):
        *cases, (otherwise, last) = expr.args
        require(last is sympy.true, "a Piecewise needs a last case whose condition is True")
        term = read(otherwise)
        for value, test in reversed(cases):
            term = make("if", read(test), read(value), term)
        return term
    if isinstance(expr, sympy.Pow) and isinstance(expr.exp, sympy.Rational):
        return make("power", read(expr.base), label=str(expr.exp))
    if isinstance(expr, symbolic.at_sample):
        return substitute(read(expr.args[0]), {INDEX: read_sample(expr.args[1])})
    return _operation(type(expr), [read(arg) for arg in expr.args])


def _operation(kind: type, args: list[Tree]) -> Tree:
    if kind in HEADS:
        return make(HEADS[kind], *args)
    if kind in FUNCTIONS:
        return make("call", *args, label=FUNCTIONS[kind])
    match kind:
        case sympy.Pow:
            require(signs(args[0]) <= POSITIVE, "a power whose exponent is no number needs an evidently positive base")
            return make("call", make("mul", args[1], make("call", args[0], label="log")), label="exp")
        case functions.log1p:
            return make("call", make("add", ONE, *args), label="log")
        case sympy.Ge | sympy.Gt:
            return make("le" if kind is sympy.Ge else "lt", *reversed(args))
        case sympy.Ne:
            return negation(make("eq", *args))
        case operators.sample_max:
            return make("mul", number(-1), make("least", make("mul", number(-1), *args)))
        case operators.change:
            return minus(later(*args), *args)
        case operators.first:
            return at_start(args[1]) if args[0] == TRUE else make("first", at_every_sample(args[0]), args[1])
        case operators.reached | operators.always:
            return make(kind.__name__, at_every_sample(*args))
        case symbolic.f_at | symbolic.grad_f_at:
            return make("output" if kind is symbolic.f_at else "output_gradient", INDEX, *args)
        case symbolic.after:
            return later(*args)
        case symbolic.at_weights:
            return substitute(args[0], {W: args[1]})
    raise Refused(f"derivations do not know {kind.__name__}")


def read_sample(expr: Basic) -> Tree:
    """The term of a sample: a whole number, or `worst(…)`."""
    return Tree("sample", label=str(expr)) if isinstance(expr, sympy.Integer) else read(expr)


def at_every_sample(condition: Tree) -> Tree:
    """A condition as a run judges it: one that speaks of a sample must hold at every sample."""
    if SAMPLE not in condition.depends:
        return condition
    if condition.head == "and":
        return make("and", *map(at_every_sample, condition.args))
    return make("every", condition)


def is_known(assumption: Assumption) -> bool:
    """Whether the kernel knows what an assumption says. To bear the name of one that it knows is not enough."""
    return KNOWN_ASSUMPTIONS.get(assumption.name) == assumption


def _is_tested_by_a_user(assumption: Assumption) -> bool:
    required = (each for each in assumption.requires if isinstance(each, Assumption))
    return not is_known(assumption) and (assumption.obstacle is not None or any(map(_is_tested_by_a_user, required)))


def read_premise(premise: Assumption | Premise) -> tuple[Tree, ...]:
    """The conditions that a claim's premise grants. A user's assumption grants what it requires, and no more."""
    if isinstance(premise, Premise):
        return conjuncts(at_every_sample(read(premise.condition)))
    if not is_known(premise):
        return conjuncts(*(condition for each in premise.requires for condition in read_premise(each)))
    stated = [part for part in premise.body if not isinstance(part, Assumption)]
    constants = (symbol for symbol in premise.constants if symbol in parts(*stated))
    return (make("holds", *map(read, constants), label=premise.name),)


def read_body(assumption: Assumption) -> tuple[Tree, ...]:
    """What an assumption says. It says so for all weights, samples and values of the variables."""
    each = (read_premise(part) if isinstance(part, Assumption) else (read(part),) for part in assumption.body)
    return conjuncts(*(condition for conditions in each for condition in conditions))


def read_claim(claim: Claim) -> tuple[frozenset[Tree], tuple[Tree, ...]]:
    """What a claim grants, and what it concludes."""
    _check_parameters(claim)
    is_plain = claim.kind is Kind.REAL or is_derivable(claim, any(map(_is_tested_by_a_user, claim.assumptions)))
    require(is_plain, "without LOGISTIC_LOSS and PLAIN_DESCENT it may be about more than derivations are")
    # The prover reads a constant in such a claim as any real number, and here it would have a sign.
    is_mixed = claim.kind is Kind.REAL and any(isinstance(part, Constant) for part in claim.parts)
    require(not is_mixed, "a claim in real variables has a constant of the problem")
    granted = frozenset(condition for premise in claim.given for condition in read_premise(premise))
    return granted, conjuncts(*map(read, claim.conclusions))


def _check_parameters(claim: Claim) -> None:
    """Refuse a "for any" parameter that is not one number: runs let it move with the step, and with the sample."""

    def parameters(*exprs: Basic) -> set[Basic]:
        meanings = (MEANINGS[part] for part in parts(*exprs) if part in MEANINGS)
        return {part for part in parts(*exprs, *meanings) if isinstance(part, Free)}

    free = parameters(*formulas(claim))
    names = [symbol.name for symbol in (*free, *(part for part in claim.parts if type(part) is sympy.Symbol))]
    require(len(set(names)) == len(names), "two parameters have one name")
    require(all(SAMPLE not in read(symbol.definition).depends for symbol in free), "a parameter is per sample")
    moved = (part for part in claim.parts if isinstance(part, (symbolic.after, operators.change, *operators.FOLDS)))
    require(not parameters(*moved), 'a "for any" parameter stands under after, change, total, first, reached or always')
