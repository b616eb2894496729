"""Terms and true facts at random, on one short run, for the rules of the derivation kernel to be applied to."""

from contextlib import suppress
from functools import cache
from random import Random

from term_runs import LOWER_BOUNDS, UPPER_BOUNDS, Run, drawn_problem
from term_values import Values, drawn_choice

from verify.derivations.kernel.normal import make
from verify.derivations.kernel.rules import Sequent
from verify.derivations.kernel.terms import Refused, Tree, constant, number

LAST_STEP = 3

X, Z = (Tree("variable", label=name) for name in "xz")
U, P = Tree("weight_variable", label="u"), Tree("data_variable", label="p")
CONSTANTS = ("n", "m", "b", "stepsize", "eta", "gamma_two", *LOWER_BOUNDS, *UPPER_BOUNDS)
CONSTANT_OF = {"1A": "rho", "1B": "beta", "1C": "kappa", "2A": "alpha", "2B": "beta_tilde", "2C": "kappa", "3": "gamma"}
CONSTANT_OF |= {"slope": "slope"} | dict.fromkeys(("network", "two-layer", "sigmoid", "two-point"))

_I, _W = Tree("i"), Tree("w")
_OUTPUT = Tree("output", _I, _W)
_LEAVES = {
    "R": [
        *map(number, ("0", "1", "-1", "2", "1/2", "-3/2")),
        *(X, X, X, Z, Tree("pi"), Tree("t"), Tree("t"), Tree("a"), Tree("a"), Tree("y", _I), Tree("y", _I)),
        *(_OUTPUT, _OUTPUT, Tree("norm", _W), Tree("mean", _OUTPUT), Tree("inner", Tree("x", _I), Tree("block", _W))),
        # These lack a value at some samples, neurons, steps or values of x.
        *(Tree("call", inner, label="log") for inner in (_OUTPUT, Tree("a"), Tree("t"), X)),
        Tree("power", make("add", Tree("t"), number(-1)), label="-1"),
    ],
    "W": [_W, _W, U, Tree("start"), Tree("comparator"), Tree("origin")],
    "D": [Tree("x", _I), Tree("x", _I), P, Tree("direction"), Tree("data_origin")],
    "S": [_I, _I, _I, Tree("sample", label="1"), Tree("sample", label="2")],
}
# For each sort, heads with the sorts of their arguments. One that is listed twice is drawn twice as often.
_SHAPES = {
    "R": "add:RR add:RR add:RRR mul:RR mul:RR mul:RRR power:R power:R power:R call:R call:R call:R min:RR max:RR "
    "if:TRR y:S phi:R d_phi:R output:SW inner:WW inner:DD norm:W norm:D mean:R mean:R least:R neuron_mean:R "
    "neuron_mean:R total:R first:TR",
    "W": "add:WW add:WW mul:RW mul:RW mul:RRW gradient:W output_gradient:SW",
    "D": "add:DD mul:RD mul:RD block:W block:W x:S",
    "S": "worst:R",
    "T": "le:RR le:RR le:RR le:RR lt:RR lt:RR lt:RR eq:RR and:TT or:TT not:T every:T every_neuron:T first:TT reached:T "
    "always:T holds:",
}
_LABELS = {
    "power": "2 2 3 1 0 -1 -1 -2 1/2 1/2 -1/2 1/3 3/2",
    "call": "log log log log abs abs exp loss sigmoid sin cos atan tanh erf softplus expm1 psi iota d_loss d_psi "
    "d_iota",
}


@cache
def _run(seed):
    return Run(drawn_problem(Random(seed)))


class Sampler:
    """One run, one value for each variable, and what can be drawn on them.

    A fact is "true" if it is true at every sample and neuron, and at every step up to one beyond `points`.
    """

    def __init__(self, random, activations=None):
        self.random, self.pick = random, random.choice
        self.run = _run(random.randrange(200))
        while activations and self.run.problem.activation not in activations:
            self.run = _run(random.randrange(200))
        self.values, self.choice = Values(self.run), drawn_choice(random)
        self.points = self.values.points(range(LAST_STEP + 1), self.choice)
        self._wider = self.values.points(range(LAST_STEP + 2), self.choice)

    def chance(self, probability):
        return self.random.random() < probability

    def some(self, items, probability=0.5):
        return [item for item in items if self.chance(probability)]

    def term(self, sort="R", depth=2, having=(), lacking=()):
        """A term in normal form that depends on all of `having` and on none of `lacking`."""
        while True:
            with suppress(Refused):
                term = self._term(sort, depth, frozenset(lacking))
                if term.depends >= set(having):
                    return term

    def _term(self, sort, depth, lacking):
        while True:
            if sort != "T" and (depth <= 0 or self.chance(0.7 if sort == "S" else 0.2)):
                term = constant(self.pick(CONSTANTS)) if sort == "R" and self.chance(0.2) else self.pick(_LEAVES[sort])
            else:
                head, args, label = self.parts(sort, depth, lacking)
                term = make(head, *args, label=label)
            if not term.depends & lacking:
                return term

    def parts(self, sort, depth, lacking=frozenset()):
        """A head, its arguments in normal form, and its label. They may make no term."""
        head, sorts = self.pick(_SHAPES[sort].split()).split(":") if depth > 0 else (self.pick(["le", "lt"]), "RR")
        if head == "holds":
            name = self.pick(list(CONSTANT_OF))
            return head, [constant(CONSTANT_OF[name])] if CONSTANT_OF[name] else [], name
        if head in ("mean", "least", "worst", "every", "neuron_mean", "every_neuron"):
            lacking -= {"j" if "neuron" in head else "i"}
        args = [self._term(each, depth - 1, lacking) for each in sorts]
        if head in ("mean", "neuron_mean") and self.chance(0.5):
            args = [make(self.pick(["add", "mul"]), *args, _OUTPUT if head == "mean" else Tree("a"))]
        if head in ("first", "reached", "always"):
            args[0] = self._term("T", depth - 1, lacking | {"i", "j"})
        return head, args, self.pick(_LABELS[head].split()) if head in _LABELS else ""

    def likely(self, depth=1, **restrictions):
        """A relation that holds at some point, if it has a value there."""
        small, large = (
            self.term("R", depth, **restrictions),
            self.term("R", depth, lacking=restrictions.get("lacking", ())),
        )
        if self.values.of(Tree("le", small, large), self.pick(self.points)) is False:
            small, large = large, small
        return make(self.pick(["le", "le", "lt"]), small, large)

    def condition(self, depth=1, **restrictions):
        return self.likely(depth, **restrictions) if self.chance(0.7) else self.term("T", depth + 1, **restrictions)

    def is_true(self, fact):
        return not any(self.values.breaks(fact, at) for at in self._wider)

    def fact(self, then, offered=()):
        """A true fact with these conclusions, under some of the offered conditions, or others if those do not do."""
        attempts = ([], self.some(offered), offered, [*self.some(offered), self.condition()], [*offered, *then])
        return next(fact for fact in (Sequent.of(given, then) for given in attempts) if self.is_true(fact))
