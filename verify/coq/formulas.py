"""A declared formula twice over: as Coq text for a reader, and as the checker's tree, whose meaning unfolds to it.

This follows the formula as it is written, and uses nothing of the kernels' reading of it.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

import sympy
from sympy import Basic, Expr

from bounds.descent import definitions, vocabulary
from bounds.formula import building
from bounds.paper.vocabulary import MEANINGS
from bounds.symbols import operators, symbolic
from bounds.symbols.operators import by_sample
from bounds.symbols.quantity import Defined, Free
from bounds.symbols.symbolic import NUMBER, POINT, WEIGHTS, sort_of
from verify.coq import trees
from verify.coq.syntax import Source, Unexportable, applied

# Coq's levels of precedence.
_ATOM, _CALL, _POWER, _MINUS, _PRODUCT, _SUM, _RELATION, _NOT, AND, _OR = 0, 10, 30, 35, 40, 50, 70, 75, 80, 85

_INFIX = {
    "Plus": ("+", _SUM),
    "Less": ("-", _SUM),
    "Times": ("*", _PRODUCT),
    "Over": ("/", _PRODUCT),
    "AtMost": ("<=", _RELATION),
    "Below": ("<", _RELATION),
    "Equal": ("=", _RELATION),
    "And": ("/\\", AND),
    "Or": ("\\/", _OR),
}
_CALLED = {
    **{"Phi": "phi", "DPhi": "d_phi", "Count": "INR", "Next": "S", "Gradient": "gradient", "Iterate": "iterate"},
    **{"SamplePoint": "x", "Label": "y", "NeuronSign": "a", "Output": "f", "OutputGradient": "grad_f"},
    **{"Norm": "norm", "Inner": "inner", "WeightsPlus": "add", "WeightsTimes": "scale"},
    **{"PointNorm": "point_norm", "Dot": "dot", "PointPlus": "point_add", "PointTimes": "point_scale"},
    **{"Raised": "power", "Min": "Rmin", "Max": "Rmax"},
}
_RENAMED = {"abs": "Rabs", "log": "ln", "ceiling": "ceil"}
_SPACES = {NUMBER: "", WEIGHTS: "Weights", POINT: "Point"}
_UNNAMED = (vocabulary.f, vocabulary.r, vocabulary.r_0, definitions.grad_f, definitions.grad_L)
"""The quantities whose definitions say more than their names, and are as short."""


@dataclass(frozen=True)
class Formula:
    """A text with its tree, the conditions under which it has a value, and what it mentions.

    It `mentions` symbols, and the fields of a `Place` by their names. A bound index is mentioned by its tree.
    """

    text: str
    tree: str
    level: int = _ATOM
    needs: tuple["Formula", ...] = ()
    mentions: frozenset[object] = frozenset()

    def within(self, level: int) -> str:
        return self.text if self.level <= level else f"({self.text})"


class Place(NamedTuple):
    """Where a formula is read: at which weights, step, sample and neuron."""

    weights: Formula
    step: Formula
    sample: Formula
    neuron: Formula


_SAMPLES, _NEURONS = Formula("n", trees.SAMPLES), Formula("m", trees.NEURONS)
_LEAVES = {
    sympy.pi: Formula("PI", "(Leaf HalfTurn)"),
    sympy.true: Formula("True", "(Leaf Top)"),
    sympy.false: Formula("False", "(Leaf Bottom)"),
    definitions.origin: Formula("origin", "(Leaf Origin)"),
    definitions.comparator: Formula("comparator", "(Leaf Comparator)"),
    definitions.direction: Formula("direction", "(Leaf Direction)"),
    definitions.w_0: Formula("w0", trees.START),
}
_OF_A_PROBLEM = {
    vocabulary.n: Formula("INR n", trees.FIXED["n"], _CALL),
    vocabulary.m: Formula("INR m", trees.FIXED["m"], _CALL),
    vocabulary.eta: Formula("eta", trees.FIXED["eta"]),
    vocabulary.stepsize: Formula("stepsize", trees.FIXED["stepsize"]),
}


def number(value: int) -> Formula:
    return Formula(str(value), trees.number(value), _ATOM if value >= 0 else _MINUS)


def _index(k: int) -> Formula:
    return Formula(str(k), trees.index(k))


class Printer:
    """Prints the formulas of one claim, which is read at `home`.

    `words` has the Coq word for each symbol, and for the bound step. `arguments` has the fields of a place that each
    named quantity takes as arguments, because it is also read elsewhere. `visited` notes where each is read.
    `is_evident` says of a number that it is positive on every problem.
    """

    def __init__(
        self,
        source: Source,
        words: Mapping[object, str],
        arguments: Mapping[Basic, list[str]],
        variable: Callable[[Basic], str],
        is_evident: Callable[[Basic], bool] | None,
    ) -> None:
        self.source, self.words, self.arguments = source, words, arguments
        self._variable, self._is_evident = variable, is_evident
        self.visited: dict[Basic, set[Place]] = {}
        self.evident: dict[Formula, None] = {}
        """The conditions on constants that always hold. A statement concludes them, and so need not assume them."""
        self._step = Formula(words["step"], trees.NOW, mentions=frozenset({trees.NOW}))
        self._printed: dict[tuple[Basic, Place], Formula] = {}

    # Conditions

    def condition(self, expr: Basic, at: Place, is_denied: bool = False) -> Formula:
        """A condition or its denial, which needs what each relation in it does, unless another may decide it."""
        if isinstance(expr, sympy.Not):
            return self.condition(expr.args[0], at, not is_denied)
        if isinstance(expr, sympy.And | sympy.Or | sympy.Implies):
            flips = [isinstance(expr, sympy.Implies) and not k for k in range(len(expr.args))]
            parts = [self.condition(arg, at, is_denied != flip) for arg, flip in zip(expr.args, flips, strict=True)]
            if isinstance(expr, sympy.And) != is_denied:
                return self.joined("And", parts)
            return self.joined("Or", map(self.explicit, parts))
        if isinstance(expr, sympy.Rel):
            sides = [self.value(side, at) for side in expr.args]
            if expr.rel_op in ("==", "!="):
                return self._unequal(*sides) if is_denied == (expr.rel_op == "==") else self.call("Equal", *sides)
            head = "AtMost" if expr.rel_op.endswith("=") != is_denied else "Below"
            return self.call(head, *(sides if expr.rel_op.startswith("<") != is_denied else reversed(sides)))
        if isinstance(expr, operators.reached):
            said = self._on_event("Reached", expr.args[0], at)
        elif isinstance(expr, operators.always):
            said = self._bound("Every", "Now", self._step, at.step, self.meaning(expr.args[0], at))
        else:
            said = _LEAVES[expr]
        return self._made(f"~ {said.within(_NOT)}", trees.unary("Not", said.tree), _NOT, said) if is_denied else said

    def premise(self, expr: Basic, at: Place) -> Formula:
        """A condition that must hold at every sample. One about a neuron is needed only at that of the conclusion."""
        if by_sample(expr):
            return self._over("Every", "sample", at, lambda there: self.explicit(self.condition(expr, there)))
        return self.condition(expr, at)

    def assumed(self, name: str, *constants: Formula) -> Formula:
        """A built-in assumption, with its constant if it has one."""
        word = "Network" if name == "network" else f"A_{name.replace('-', '_')}"
        tree = trees.unary(applied("Assumed", trees.ASSUMED[name]), (*constants, number(0))[0].tree)
        return self._made(" ".join([word, *(each.text for each in constants)]), tree, _CALL, *constants)

    def explicit(self, condition: Formula) -> Formula:
        """The condition after its needs."""
        return replace(self.joined("And", [*condition.needs, condition]), needs=())

    def joined(self, head: str, parts: Iterable[Formula]) -> Formula:
        return reduce(lambda right, left: self.call(head, left, right), reversed([*parts]))

    def _unequal(self, left: Formula, right: Formula) -> Formula:
        tree = trees.unary("Not", self.call("Equal", left, right).tree)
        return self._made(f"{left.within(_SUM)} <> {right.within(_SUM)}", tree, _RELATION, left, right)

    # Values

    def value(self, expr: Basic, at: Place) -> Formula:
        if (expr, at) not in self._printed:
            self._printed[expr, at] = self._value(expr, at)
        return self._printed[expr, at]

    def _value(self, expr: Basic, at: Place) -> Formula:
        if expr in _LEAVES:
            return _LEAVES[expr]
        if expr is sympy.E:
            return self._function("exp", number(1))
        if expr.is_Symbol:
            return self._symbol(expr, at)
        if expr.is_Add:
            return self._sum(expr, at)
        if expr.is_Mul or expr.is_Rational or _is_divisor(expr):
            return self._product(expr, at)
        if expr.is_Pow:
            return self._power(expr.base, expr.exp, at)
        if isinstance(expr, sympy.Min | sympy.Max):
            return self.joined(type(expr).__name__, (self.value(arg, at) for arg in expr.args))
        if isinstance(expr, sympy.Piecewise):
            return self._cases(expr.args, at)
        if isinstance(expr, operators.Operator):
            return self._operator(expr, at)
        if (name := type(expr).__name__.lower()) not in trees.ELEMENTARY:
            raise Unexportable(f"the definitions in Coq have no function {name}")
        inside = self.value(expr.args[0], at)
        subject = None if name in ("tan", "asin", "acos") else expr.args[0]
        return self._needing(self._function(name, inside), subject, *self._domain(name, inside))

    def _symbol(self, symbol: Basic, at: Place) -> Formula:
        if self._is_evident and (built_in := self._built_in(symbol, at)):
            return built_in
        if self._definition(symbol) is None:
            return Formula(self.words[symbol], applied("Name", self._variable(symbol)), mentions=frozenset({symbol}))
        meant = self.meaning(symbol, at)
        if symbol == vocabulary.mean_L:
            return replace(
                self._over_steps("Mean", at, lambda there: self.value(vocabulary.L, there)), needs=meant.needs
            )
        if symbol in _UNNAMED:
            return meant
        self.visited.setdefault(symbol, set()).add(at)
        given = [getattr(at, field).within(_ATOM) for field in self.arguments.get(symbol, ())]
        text = " ".join([self.words[symbol], *(each + "%nat" * each.isdecimal() for each in given)])
        return replace(meant, text=text, level=_CALL if given else _ATOM, mentions=meant.mentions | {symbol})

    def meaning(self, named: Basic, at: Place) -> Formula:
        """What a named quantity stands for, or what a condition on a step says of the bound step."""
        if named.is_Symbol:
            return self.value(self._definition(named), at)
        return self.explicit(self.premise(named, self._at_step(self._step, at)))

    def _definition(self, symbol: Basic) -> Basic | None:
        if isinstance(symbol, Defined) and not isinstance(symbol, Free):
            return symbol.definition
        return MEANINGS.get(symbol) if self._is_evident else None

    def _built_in(self, symbol: Basic, at: Place) -> Formula | None:
        match symbol:
            case vocabulary.t:
                return self.call("Count", at.step)
            case vocabulary.y:
                return self.call("Label", at.sample)
            case definitions.x_i:
                return self.call("SamplePoint", at.sample)
            case definitions.a_j:
                return self.call("NeuronSign", at.neuron)
            case definitions.w:
                return at.weights
            case vocabulary.L:
                risk = self._over("Mean", "sample", at, lambda there: self._function("loss", self._margin(there)))
                return replace(risk, text=f"risk {at.weights.within(_ATOM)}")
        return _OF_A_PROBLEM.get(symbol)

    def _margin(self, at: Place) -> Formula:
        return self.call("Times", self.call("Label", at.sample), self.call("Output", at.sample, at.weights))

    def _sum(self, expr: Expr, at: Place) -> Formula:
        first, *others = sorted(expr.as_ordered_terms(), key=_is_negative)
        total, space = self.value(first, at), _SPACES[sort_of(expr)]
        for term in others:
            if _is_negative(term) and not space:
                total = self.call("Less", total, self.value(building.negate(term), at))
            else:
                total = self.call(space + "Plus", total, self.value(term, at))
        return total

    def _product(self, expr: Expr, at: Place) -> Formula:
        factors = sorted(sympy.Mul.make_args(expr), key=sympy.default_sort_key)
        if vectors := [factor for factor in factors if sort_of(factor) != NUMBER]:
            size = building.multiply(factor for factor in factors if factor not in vectors)
            return self.call(_SPACES[sort_of(expr)] + "Times", self.value(size, at), self.value(vectors[0], at))
        c = sympy.Mul(*(factor for factor in factors if factor.is_Rational))
        others = [factor for factor in factors if not factor.is_Rational]
        above = [self.value(factor, at) for factor in others if not _is_divisor(factor)]
        above = [number(abs(c.p)), *above] if abs(c.p) != 1 or not above else above
        if c < 0:
            above[0] = self._negated(above[0])
        divisors = [building.power(factor.base, -factor.exp) for factor in others if _is_divisor(factor)]
        below = [*([number(c.q)] if c.q > 1 else []), *(self.value(divisor, at) for divisor in divisors)]
        numerator = reduce(lambda left, right: self.call("Times", left, right), above)
        if not below:
            return numerator
        denominator = reduce(lambda left, right: self.call("Times", left, right), below)
        quotient = self.call("Over", numerator, denominator)
        return self._needing(quotient, building.multiply(divisors), self._unequal(denominator, number(0)))

    def _negated(self, u: Formula) -> Formula:
        return self._made(f"- {u.within(_POWER)}", trees.unary("Minus", u.tree), _MINUS, u)

    def _power(self, base: Expr, exponent: Expr, at: Place) -> Formula:
        u, k, zero = self.value(base, at), self.value(exponent, at), number(0)
        if exponent.is_Integer:
            return self._made(
                f"{u.within(_CALL)} ^ {exponent}", trees.unary(f"(Repeated {exponent})", u.tree), _POWER, u
            )
        if exponent.is_Rational:
            root = self._function("sqrt", u) if exponent is sympy.S.Half else self.call("Raised", u, k)
            return self._needing(root, base, self.call("AtMost", zero, u))
        at_zero = self.call("And", self.call("Equal", u, zero), self.call("AtMost", zero, k))
        below = self.call("And", self.call("Below", u, zero), self.call("Equal", self._function("floor", k), k))
        domain = self.joined("Or", [self.call("Below", zero, u), at_zero, below])
        return self._needing(self.call("Raised", u, k), base, domain)

    def _function(self, name: str, u: Formula) -> Formula:
        tree = trees.unary(applied("Of", trees.ELEMENTARY[name]), u.tree)
        return self._made(f"{_RENAMED.get(name, name)} {u.within(_ATOM)}", tree, _CALL, u)

    def _domain(self, name: str, u: Formula) -> list[Formula]:
        match name:
            case "log" | "log2" | "log10":
                return [self.call("Below", number(0), u)]
            case "log1p":
                return [self.call("Below", number(0), self.call("Plus", number(1), u))]
            case "tan":
                return [self._unequal(self._function("cos", u), number(0))]
            case "asin" | "acos":
                return [self.call("AtMost", number(-1), u), self.call("AtMost", u, number(1))]
        return []

    def _needing(self, formula: Formula, subject: Basic | None, *conditions: Formula) -> Formula:
        """The formula with these further needs, which hold at least where the subject, if any, is positive."""
        if subject is not None and subject.is_Rational and subject > 0:
            return formula
        needs = distinct(conditions)
        is_constant = not any(isinstance(each, str) for need in needs for each in need.mentions)
        if self._is_evident and is_constant and subject is not None and self._is_evident(subject):
            self.evident.update(dict.fromkeys(needs))
            return formula
        return replace(formula, needs=distinct(formula.needs, needs))

    def _cases(self, pieces: tuple[Basic, ...], at: Place) -> Formula:
        if not pieces:
            return replace(number(0), needs=(_LEAVES[sympy.false],))
        (value, condition), *rest = pieces
        if condition is sympy.true:
            return self.value(value, at)
        test, denial = self.condition(condition, at), self.condition(condition, at, is_denied=True)
        yes, no = self.value(value, at), self._cases(tuple(rest), at)
        decided = test.needs
        if not isinstance(condition, sympy.Rel) and (test.needs or denial.needs):
            decided = (self.call("Or", self.explicit(test), self.explicit(denial)),)
        branches = ((denial, yes, test), (test, no, denial))
        unless = [self.call("Or", other, need) for other, u, own in branches for need in u.needs if need != own]
        text = " ".join(["If", *(part.within(_ATOM) for part in (test, yes, no))])
        made = self._made(text, applied("Cases", test.tree, yes.tree, no.tree), _CALL, test, yes, no)
        return replace(made, needs=distinct(decided, unless))

    def _operator(self, expr: Basic, at: Place) -> Formula:
        def of(place: Place, k: int = 0) -> Formula:
            return self.value(expr.args[k], place)

        is_point = isinstance(expr.args[0], Expr) and sort_of(expr.args[0]) == POINT
        match type(expr):
            case operators.sample_mean:
                return self._over("Mean", "sample", at, of)
            case symbolic.neuron_mean:
                return self._over("Mean", "neuron", at, of)
            case symbolic.worst:
                return self._over("Worst", "sample", at, of)
            case operators.sample_min:
                return self._least(at, of)
            case operators.sample_max:
                return self._negated(self._least(at, lambda there: self._negated(of(there))))
            case operators.total:
                return self._over_steps("Sum", at, of)
            case operators.first if expr.args[0] is sympy.true:
                return of(at._replace(weights=_LEAVES[definitions.w_0], step=_index(0)), 1)
            case operators.first:
                step, is_reached = (self._on_event(head, expr.args[0], at) for head in ("First", "Reached"))
                value = of(self._at_step(step, at), 1)
                return replace(value, needs=distinct([is_reached], value.needs))
            case operators.change if sort_of(expr) == NUMBER:
                return self.call("Less", of(self._next(at)), of(at))
            case operators.change:
                space = _SPACES[sort_of(expr)]
                return self.call(space + "Plus", of(self._next(at)), self.call(space + "Times", number(-1), of(at)))
            case symbolic.after:
                return of(self._next(at))
            case symbolic.at_weights:
                return of(at._replace(weights=of(at, 1)))
            case symbolic.at_sample if expr.args[1].is_Integer:
                k = int(expr.args[1])
                exists = (self.call("AtMost", number(k), _OF_A_PROBLEM[vocabulary.n]),) if k > 1 else ()
                return of(at._replace(sample=replace(_index(k - 1), needs=exists)))
            case symbolic.at_sample:
                return of(at._replace(sample=of(at, 1)))
            case symbolic.block:
                text = f"{of(at).within(_CALL)} {at.neuron.within(_ATOM)}"
                return self._made(text, trees.binary("Block", of(at).tree, at.neuron.tree), _CALL, of(at), at.neuron)
            case symbolic.inner:
                return self.call("Dot" if is_point else "Inner", of(at), of(at, 1))
            case symbolic.norm:
                return self.call("PointNorm" if is_point else "Norm", of(at))
            case symbolic.f_at | symbolic.grad_f_at:
                return self.call("Output" if isinstance(expr, symbolic.f_at) else "OutputGradient", at.sample, of(at))
        heads = {symbolic.phi: "Phi", symbolic.d_phi: "DPhi", symbolic.grad_L_at: "Gradient"}
        return self.call(heads[type(expr)], of(at))

    # Other samples, neurons and steps

    def _at_step(self, step: Formula, at: Place) -> Place:
        if step is self._step:
            _require_free([at.sample], "weights", "step", trees.NOW)
        weights = self.call("Iterate", _LEAVES[definitions.w_0], step)
        return at._replace(weights=weights, step=step)

    def _next(self, at: Place) -> Place:
        step = self.call("Next", at.step)
        if at.weights.text == self._at_step(at.step, at).weights.text:
            weights = replace(self._at_step(step, at).weights, mentions=at.weights.mentions)
        else:
            weights = self.call("Iterate", at.weights, Formula("1", trees.unary("Next", trees.index(0))))
        return at._replace(weights=weights, step=step)

    def _over(self, head: str, field: str, at: Place, body: Callable[[Place], Formula]) -> Formula:
        word, tree, limit = ("i", trees.SAMPLE, _SAMPLES) if field == "sample" else ("j", trees.NEURON, _NEURONS)
        index = Formula(word, tree, mentions=frozenset({tree}))
        _require_free([at.weights, *([at.sample] if field == "neuron" else [])], field, tree)
        return self._bound(head, field.capitalize(), index, limit, body(at._replace(**{field: index})))

    def _over_steps(self, head: str, at: Place, body: Callable[[Place], Formula]) -> Formula:
        return self._bound(head, "Now", self._step, at.step, body(self._at_step(self._step, at)))

    def _bound(self, head: str, name: str, index: Formula, limit: Formula, body: Formula) -> Formula:
        text = f"{head.lower()} {limit.within(_ATOM)} (fun {index.text} => {body.text})"
        made = self._made(text, applied("Bind", head, name, limit.tree, body.tree), _CALL, limit, body)
        # There may be no earlier step, but there is always a sample.
        varies = (name == "Now" or index.tree in need.mentions for need in body.needs)
        needs = [
            self._bound("Every", name, index, limit, n) if v else n for n, v in zip(body.needs, varies, strict=True)
        ]
        return replace(made, needs=tuple(needs), mentions=limit.mentions | (body.mentions - {index.tree}))

    def _least(self, at: Place, body: Callable[[Place], Formula]) -> Formula:
        worst = self._over("Worst", "sample", at, body)
        there = body(at._replace(sample=Formula("i", trees.SAMPLE, mentions=frozenset({trees.SAMPLE}))))
        tree = self.source.shared(applied("Let", "Sample", worst.tree, there.tree))
        return replace(worst, text="least" + worst.text.removeprefix("worst"), tree=tree)

    def _on_event(self, head: str, condition: Basic, at: Place) -> Formula:
        """Whether a condition has been reached, or the first step at which it was. The condition is given a name."""
        made = self._bound(head, "Now", self._step, at.step, self.meaning(condition, at))
        self.visited.setdefault(condition, set())
        text = f"{head.lower()} {at.step.within(_ATOM)} {self.words[condition]}"
        return replace(made, text=text, mentions=made.mentions | {condition})

    # Joining texts and trees

    def call(self, head: str, *args: Formula) -> Formula:
        """The operation that has this head in a tree."""
        tree = applied("Unary" if len(args) == 1 else "Binary", head, *(arg.tree for arg in args))
        if head not in _INFIX:
            return self._made(" ".join([_CALLED[head], *(arg.within(_ATOM) for arg in args)]), tree, _CALL, *args)
        sign, level = _INFIX[head]
        left, right = (
            (level - 1, level) if level >= AND else (level - 1,) * 2 if level == _RELATION else (level, level - 1)
        )
        return self._made(f"{args[0].within(left)} {sign} {args[1].within(right)}", tree, level, *args)

    def _made(self, text: str, tree: str, level: int, *parts: Formula) -> Formula:
        mentions = frozenset[object]().union(*(part.mentions for part in parts))
        return Formula(text, self.source.shared(tree), level, distinct(*(part.needs for part in parts)), mentions)


def _require_free(values: Iterable[Formula], *index: object) -> None:
    """Refuse values that would be captured where an index is bound."""
    if any(not value.mentions.isdisjoint(index) for value in values):
        raise Unexportable("a value that varies with an index stands under an operator over that index")


def distinct(*groups: Iterable[Formula]) -> tuple[Formula, ...]:
    """The conditions once each, without needs of their own, which a list has before them."""
    return tuple({each.tree: replace(each, needs=()) for group in groups for each in group}.values())


def _is_divisor(expr: Basic) -> bool:
    return bool(expr.is_Pow and expr.exp.is_Rational and expr.exp < 0)


def _is_negative(term: Expr) -> bool:
    return bool(sympy.Mul(*(factor for factor in sympy.Mul.make_args(term) if factor.is_Rational)) < 0)
