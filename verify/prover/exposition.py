"""What the prover found, for a reader: a checked proof as numbered lines, and points and regions in words.

Each line of a proof states a goal. Its reason gives the step taken on it, and the lines that prove what that step
leaves. What "algebra settles" is what the kernel finds evident: from exact algebra, and the signs of the parts.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count, pairwise
from typing import NamedTuple

import sympy
from flint import arb
from sympy import Basic

from bounds.claim import Claim, formulas
from bounds.text import about, in_full
from verify.prover.clock import Clock, OutOfTime
from verify.prover.kernel import rules
from verify.prover.kernel.algebra import simplified
from verify.prover.kernel.calculus import substitute
from verify.prover.kernel.goals import LOWER, UPPER, Fact, Goal, Move, as_bound, settle, settle_reporting
from verify.prover.kernel.integers import DOWN, WholeNumbers
from verify.prover.kernel.intervals import BITS, MAX_PRECISION, Cell, Interval, constant_signs, precision
from verify.prover.kernel.limits import limit
from verify.prover.kernel.rules import AppliedRule, named_function
from verify.prover.kernel.statement import Facts, FailureCase, Gap, Reader, Statement, rounding_facts
from verify.prover.kernel.terms import ONE, ZERO, Declined, Term, Undefined, variable
from verify.prover.notation import LONG, SHORT, Notation
from verify.results.argument import Argument, ArgumentLine, Formula, Reference, Words, plain

_Steps = Sequence[AppliedRule]
_Cases = Sequence[tuple[Basic | None, Facts]]
"""The ways in which a statement could fail, each with the conclusion that fails, or None if a term is undefined."""

_CONDITION = ("a condition that this step needs",)
_THERE = "There, "
_MOST_CUTS = 8
_SECONDS = 10.0

UNWRITTEN = Argument((ArgumentLine(None, ("The kernel has checked this, but its steps could not be written out.",)),))


# Proofs


def if_possible(write: Callable[[], Argument]) -> Argument:
    """The argument, unless writing it fails or takes long. No verdict may depend on that, whatever goes wrong."""
    with suppress(Exception, OutOfTime), precision(), Clock(_SECONDS).enforced():
        return write()
    return UNWRITTEN


def argument(
    claim: Claim, statement: Statement, domain: list[Facts], failures: list[FailureCase], steps: _Steps
) -> Argument:
    """A checked proof that the claim fails in none of these ways."""
    if not steps:
        line = ArgumentLine(1, ("The claim holds on its whole domain.",), ("by algebra and the signs of the terms",))
        return Argument((line,))
    shown = dict(zip(statement.conclusions, claim.shown.conclusions, strict=True))
    cases = [(None if isinstance(each.outcome, Gap) else shown[each.conclusion], each.facts) for each in failures]
    is_partial = any(settle(each.facts, statement.whole.names) is None for each in failures)
    narration = _Narration(Notation(formulas(claim.shown)), most_restated=2 * SHORT)
    return narration.argument(domain, statement.whole, cases, steps, is_partial)


def unfolded(
    premises: Sequence[Basic],
    conclusions: Sequence[Basic],
    proof: Sequence[rules.Rule],
    meanings: Mapping[Basic, Basic],
    taken: Iterable[Basic] = (),
) -> Argument:
    """The argument of a derivation's step of arithmetic, with each unknown written as what it stands for.

    It gives no new meaning to the symbols that are `taken`.
    """
    with precision():
        statement, reader = Statement(premises, conclusions), Reader()
        domain = statement.domain()
        outcomes = [
            (shown, facts, truth)
            for part in domain
            for shown, conclusion in zip(conclusions, statement.conclusions, strict=True)
            for facts, truth in reader.truth(conclusion, part)
        ]
        cases = [(shown, facts) for shown, facts, truth in outcomes if truth is not True]
        steps = rules.check((facts for _, facts in cases), proof)
        is_partial = not all(
            any(other == shown and {*_premises(case)} <= {*facts} for other, case in cases)
            for shown, facts, _ in outcomes
        )
        # The premises stand in the lines that the step cites.
        narration = _Narration(Notation([*premises, *conclusions], meanings, taken), most_restated=0)
        return narration.argument(domain, statement.whole, cases, steps, is_partial)


class _Part(NamedTuple):
    """A subgoal: its facts as the step left them, the steps that prove it, and its name or which case it is."""

    facts: Sequence[Fact]
    steps: _Steps
    name: Words = ()
    case: Facts = ()
    is_apart: bool = False
    """Whether its premises are its own. Otherwise they follow from those of the step's goal, and from its case."""
    is_impossible: bool = False
    """Whether its facts are all premises, so that the last one is not a denied conclusion."""


class _Narration:
    """Tells the steps of one proof. A line restates its premises if they have at most `most_restated` characters."""

    def __init__(self, write: Notation, most_restated: int) -> None:
        self.write, self.most_restated, self.numbers = write, most_restated, count(1)
        self.proved: dict[Goal, Reference] = {}

    def argument(
        self, domain: list[Facts], whole: WholeNumbers, cases: _Cases, steps: _Steps, is_partial: bool
    ) -> Argument:
        """The proof of each case that needs one. It `is_partial` if there are others, which algebra settles."""
        common = [fact for fact in domain[0] if all(fact in part for part in domain)]
        write = self.write.within(tuple(bound for fact in common if (bound := as_bound(fact, ()))))
        floors = [
            write(variable(k), "=", write.applied(sympy.floor if way == DOWN else sympy.ceiling, term))
            for (term, way), k in whole.roundings.items()
        ]
        roots, rounded = {branch[0].goal: branch for branch in _branches(steps)}, len(write.new_variables)
        common += [fact for each, k in whole.roundings.items() for fact in rounding_facts(each, variable(k))]
        topics: dict[Basic | None, list[_Part]] = {}
        for topic, facts in sorted(dict.fromkeys(cases), key=lambda case: case[0] is not None):
            if goal := settle(facts, whole.names):
                case = _essential(facts if facts in domain else _premises(facts), common)
                topics.setdefault(topic, []).append(_Part(facts, roots[goal], case=case, is_impossible=facts in domain))
        lines: list[ArgumentLine] = []
        for topic, parts in topics.items():
            there = "Under the premises, " * bool(self.most_restated)
            inner = [line for part in parts for line in self._headed(write, part, there)]
            if topic is None or len(topics) > 1:
                aim = "that every term is defined" if topic is None else write.stated(topic)
                inner = [ArgumentLine(None, ("To show ", aim, ":"), inner=tuple(inner))]
            lines += inner
        lines += [ArgumentLine(None, ("Algebra settles every other case and condition.",))] * is_partial
        variables = tuple((x.latex, "a number") for x in write.new_variables[rounded:])
        return Argument(tuple(lines), (*floors, *write.definitions()), variables=variables)

    def _headed(self, write: Notation, part: _Part, there: str = _THERE) -> Iterator[ArgumentLine]:
        """The proof of a part, under a heading that says which it is, if it has a name or is a case."""
        heading = (str(part.name[0]).capitalize(), *part.name[1:], ":") if part.name else ()
        if part.case:
            heading, there = ("Case ", *_listed(write, list(map(write.plainest, part.case))), ":"), _THERE
            part = _refutation(part)
        if part.is_impossible:
            heading = (*heading[:-1], ", which is impossible:") if heading else ("The premises are contradictory:",)
        goal, is_direct = _without_idle(part.steps)[0].goal, _keeps_target(part)
        if heading and is_direct and goal in self.proved:
            yield ArgumentLine(None, heading, ("the argument of ", self.proved[goal], " applies"))
            return
        lines = tuple(self._chain(write, part, None if part.is_apart else there))
        self.proved |= {goal: _pointer(lines[0].number)} if is_direct else {}
        yield from [ArgumentLine(None, heading, inner=lines)] if heading else lines

    def _chain(self, write: Notation, part: _Part, there: str | None) -> Iterator[ArgumentLine]:
        """The proof of a part. It runs on while a step leaves one subgoal, and nests where it leaves more.

        A line may begin with the words `there` and not restate its premises, which then follow from those before it.
        """
        before: Sequence[Fact] = ()
        while True:
            number, steps = next(self.numbers), _without_idle(part.steps)
            goal, write = steps[0].goal, write.within(())
            if not _keeps_target(part):
                opening = _opening(write, _premises(part.facts), frozenset()) if there is None else (there,)
                reason = _suppose_not(write, part.facts, number + 1)
                yield ArgumentLine(number, (*filter(None, opening), _wanted(write, part.facts)), reason)
                number, there = next(self.numbers), _THERE
            premises, write = _premises(goal.everything), write.within(goal.bounds)
            if premises and premises == before:
                opening = (_THERE,)
            elif there is not None and sum(len(fact.term.text) + 6 for fact in premises) > self.most_restated:
                new = _listed(write, [bound.fact for bound in goal.bounds if before and bound.fact not in before])
                opening = ("There, with ", *new, ": ") if new else (there,)
            else:
                opening = _opening(write, premises, goal.whole)
            says = (*filter(None, opening), _wanted(write, goal.everything))
            action, step, parts, write = _taken(write, steps, number + 1)
            left = [each for each in parts if each.steps]
            named = (each if each.name or each.case else each._replace(name=("what remains",)) for each in left)
            inner = [line for each in named for line in self._headed(write, each)] if len(left) > 1 else []
            pointers = list(map(_first, inner)) or [(_pointer(number + 1),)]
            yield ArgumentLine(number, says, (*action, *_outcome(write, step, parts, pointers)), tuple(inner))
            if len(left) != 1:
                return
            (part,) = left
            before, there = ((), None) if part.is_apart else (premises, _THERE)


# The shape of a proof


def _branches(steps: _Steps) -> list[_Steps]:
    """Steps that come depth first, as the proofs of the goals at the first one's depth."""
    starts = [k for k, step in enumerate(steps) if step.depth == steps[0].depth]
    return [steps[start:end] for start, end in pairwise([*starts, len(steps)])]


def _goes_on(steps: _Steps) -> bool:
    """Whether the first step leaves just one goal, which asserts what its own does."""
    return len(_branches(steps[1:])) == 1 and len({_assertion(step.goal.everything) for step in steps[:2]}) == 1


def _without_idle(steps: _Steps) -> _Steps:
    """A proof without the first steps that at most forget premises."""
    while _goes_on(steps) and set(steps[1].goal.everything) <= set(steps[0].goal.everything):
        steps = steps[1:]
    return steps


def _keeps_target(part: _Part) -> bool:
    """Whether a part's target is the last of its facts, and nothing else in its goal rests on that.

    The kernel may instead keep that fact as a bound, drop it, or simplify a premise by it.
    """
    goal, forms, moves = part.steps[0].goal, {part.facts[-1]}, list[Move]()
    if goal.target not in forms or not {*goal.everything} <= {*part.facts}:
        settle_reporting(part.facts, goal.whole, moves.append)
    for kind, fact, drawn, bounds, others in moves:
        if fact in forms:
            forms.update(drawn)
        elif kind in ("simplified", "reduced") and drawn != (fact,):
            rest = Goal(bounds, tuple(each for each in others if forms.isdisjoint([each, (-each.term, False)])))
            alone = rest.reduced(fact)[0].term if kind == "reduced" else simplified(fact.term, rest.signs)
            if alone != drawn[0].term:
                return False
    return goal.target in forms


def _needs_denial(goal: Goal, parts: Sequence[_Part]) -> bool:
    """Whether a condition of a step is evident only where the goal's assertion fails, or has that for a premise."""
    denial = {*goal.everything} - {*_premises(goal.everything)}
    conditions = (part.facts for part in parts if part.name == _CONDITION and denial.intersection(part.facts[:-1]))
    return not all(_is_absurd([*(fact for fact in each[:-1] if fact not in denial), each[-1]]) for each in conditions)


def _refutation(part: _Part) -> _Part:
    """A part's proof as one that its premises contradict each other, if the kernel accepts the same steps for that."""
    goal = part.steps[0].goal
    for facts in dict.fromkeys([tuple(part.facts), *[goal.everything] * _keeps_target(part)]):
        with suppress(Declined):
            steps = rules.check([_premises(facts)], (step.rule for step in part.steps), goal.whole)
            return _refutation(_Part(_premises(facts), steps, is_impossible=True))
    return part


def _assertion(facts: Sequence[Fact]) -> tuple[Term, str]:
    """What holds if no point satisfies the facts: a term, and how it compares with 0. It denies the last fact."""
    term, strict = facts[-1]
    return -term, "≥" if strict else "≠" if Fact(-term, False) in facts[:-1] else ">"


def _premises(facts: Sequence[Fact]) -> Facts:
    """The facts but for those that deny the assertion: the last one and, for a ≠, its mirror image."""
    term, sign = _assertion(facts)
    return tuple(fact for fact in facts[:-1] if sign != "≠" or fact != Fact(term, False))


def _essential(premises: Sequence[Fact], common: Sequence[Fact]) -> Facts:
    """The premises that mark a case: those that are not common to all cases, and do not follow from the others."""
    kept = list(dict.fromkeys(premises))
    for fact in [fact for fact in kept if fact not in common]:
        others = [other for other in kept if other != fact]
        kept = others if {*others} - {*common} and _is_absurd([*others, fact.negated()]) else kept
    return tuple(fact for fact in kept if fact not in common)


def _conflict(facts: Sequence[Fact]) -> list[Fact]:
    """Those of the facts that evidently contradict each other, with none to spare. It is empty if there are none."""
    kept = list(dict.fromkeys(facts)) if _is_absurd(facts) else []
    for fact in sorted(kept, key=lambda fact: -len(fact.term.text)):
        others = [other for other in kept if other != fact]
        kept = others if _is_absurd(others) else kept
    return kept


def _is_absurd(facts: Sequence[Fact]) -> bool:
    with suppress(Declined):
        return settle(facts) is None
    return False


def _parts(write: Notation, steps: _Steps) -> list[_Part]:
    """The subgoals of the first step. The kernel puts the main ones last, in the order in which they are named here."""
    _, goal, rule = steps[0]
    subgoals, proofs = rule.subgoals(goal), iter(_branches(steps[1:]))
    labels: list[tuple[Words, Facts]] = [((), ())] if subgoals else []
    match rule:
        case rules.Cases(term):
            labels = [((), (Fact(term, True),)), ((), (Fact(-term, False),))]
        case rules.Whole(term):
            labels = [((), (Fact(-term, False),)), ((), (Fact(term - 1, False),))]
        case rules.Solve(_, x):
            lead, _, solutions = rule.solved(goal)
            values: list[Words] = [("the case ", write(variable(x), "=", value)) for value, _ in solutions]
            vanishes = (Fact(lead, False), Fact(-lead, False))
            if len(values) == 1:
                values = [() if _is_absurd([*_premises(goal.everything), *vanishes]) else ("the other case",)]
            labels = [*[((), vanishes)] * bool(lead.variables), *((name, ()) for name in values)]
        case rules.Monotone(x, side, _):
            labels, ends = [((f"the sign of the {'second ' * (not side)}derivative",), ())], [*_limits(side).items()]
            for facts in reversed(subgoals[:-1]):
                is_end = ends and facts[-1].term == _at_end(goal, x, ends[-1][0])[0]
                labels.insert(0, (ends.pop()[1] if is_end else _CONDITION, ()))
        case rules.Circle():
            labels = [(("the angles that have no such tangent",), ()), (("the other angles",), ())]
    labels[:0] = [(_CONDITION, ())] * (len(subgoals) - len(labels))
    whole = goal.whole if isinstance(rule, rules.Whole) else frozenset()
    is_apart = isinstance(rule, rules.Monotone) or _assertion(goal.everything)[1] == "≠"
    return [
        _Part(facts, next(proofs) if settle(facts, whole) else (), name, case, is_apart or name == _CONDITION)
        for facts, (name, case) in zip(subgoals, labels, strict=True)
    ]


def _limits(side: int) -> dict[int, Words]:
    """The ends that a step by a derivative checks, each with its name."""
    ends: dict[int, Words] = {LOWER: ("the limit at the lower end",), UPPER: ("the limit at the upper end",)}
    return {side: ("the limit",)} if side else ends


def _at_end(goal: Goal, x: str, side: int) -> tuple[Term, bool]:
    """The value or limit of the target at an end of the range of x, and whether it is infinite."""
    if end := goal.bound(x, side):
        with suppress(Undefined):
            return substitute(goal.target.term, {x: end.value}), False
    return limit(goal.target.term, x, end.value if end else None, side, goal.signs)


# Reasons


def _taken(write: Notation, steps: _Steps, following: int) -> tuple[Words, AppliedRule, list[_Part], Notation]:
    """What one line does, with the last of its steps, the subgoals of that, and the notation for those.

    A line takes in the steps that only rule out a case, and a run of squares.
    """
    words: Words = ()
    squares, is_denied = [], False
    while True:
        parts, rule = _parts(write, steps := _without_idle(steps)), steps[0].rule
        left = [part for part in parts if part.steps]
        squares += [_square(write, rule)] if isinstance(rule, rules.Square) else []
        is_denied |= _needs_denial(steps[0].goal, parts)
        is_split = isinstance(rule, rules.Cases | rules.Whole)
        if is_split and _goes_on(steps) and left[0].case and len(plain(words)) < 2 * SHORT:
            (closed,) = (part for part in parts if part.case and not part.steps)
            words += (*_closed(write, steps[0].goal, closed), "; otherwise ")
        elif not (squares and left == parts[-1:] and isinstance(_without_idle(steps[1:])[0].rule, rules.Square)):
            break
        steps = steps[1:]
    write = write.anew(rule.new) if hasattr(rule, "new") else write
    if squares:
        action: Words = (f"subtract the square{'s' * (len(squares) > 1)} ", *in_a_list((each,) for each in squares))
    else:
        action = _action(write, steps[0].goal, rule, following)
    supposed = ("suppose not, and ",) * (is_denied and not isinstance(rule, rules.Linear))
    return (*words, *supposed, *action), steps[0], parts, write


def _closed(write: Notation, goal: Goal, part: _Part) -> Words:
    """Why a case of a goal needs no step."""
    case, conflict = _listed(write, part.case), _conflict([*_premises(goal.everything), *part.case])
    others = [fact for fact in conflict if fact not in part.case]
    if conflict:
        return (*case, " would contradict ", *_listed(write, others)) if others else (*case, " is impossible")
    return ("algebra settles the case ", *case)


def _evident(write: Notation, part: _Part) -> Words:
    """What a step leaves that needs no further one, with the premises that it rests on, if all that is short."""
    premises = _premises(part.facts)
    conflict = _conflict(premises) or _conflict(part.facts)
    given = [fact for fact in conflict if fact in premises]
    if part.name or not conflict or sum(len(fact.term.text) for fact in conflict) > LONG:
        return ("algebra settles ", *(part.name or ("the rest",)))
    if given == conflict:
        return ("this gives ", *_listed(write, given), ", a contradiction")
    why: Words = (", which follows from ", *_listed(write, given)) if given else (", which is evident",)
    why = (", a premise",) if [fact.term for fact in given] == [-part.facts[-1].term] else why
    return ("this leaves ", _wanted(write, part.facts), *why) if part.facts[-1].term.parts else ("the terms cancel",)


def _calculated(write: Notation, goal: Goal, rule: rules.Monotone, part: _Part, is_derivative: bool) -> Words:
    """The derivative of the left side or its limit at an end, whose sign is evident."""
    name: Words = (f"the {'second ' * (not rule.side)}derivative",)
    if is_derivative:
        value = part.facts[-1].term * (rule.side or 1)
        sign = ("≥>", "≤<")[rule.side != LOWER][rule.strictly]
    else:
        side = next(side for side, name in _limits(rule.side).items() if name == part.name)
        if _at_end(goal, rule.variable, side)[1]:
            return (*part.name, " is ", write("+∞"))
        name, (value, sign) = part.name, _assertion(part.facts[-1:])
    shown = write.factored(value)
    return (*name, " is ", shown if value.rational is not None or shown.text == "0" else write(shown, sign, ZERO))


def _outcome(write: Notation, step: AppliedRule, parts: list[_Part], pointers: Sequence[Words]) -> Words:
    """What becomes of a step's subgoals. `pointers` lead to the proofs of the open ones."""
    _, goal, rule = step
    if isinstance(rule, rules.Focus) and parts[0].steps and rule.keep[-1] != len(goal.facts) - 1:
        return ()
    clauses: list[Words] = []
    for part in parts:
        if part.steps or part.name == _CONDITION:
            continue
        if isinstance(rule, rules.Monotone):
            clauses.append(_calculated(write, goal, rule, part, is_derivative=part is parts[-1]))
        elif isinstance(rule, rules.Linear):
            clauses.append(("the sum ", write(part.facts[-1].term, "≥>"[part.facts[-1].strict], ZERO), " is false"))
        else:
            clauses.append(_closed(write, goal, part) if part.case else _evident(write, part))
    left = [part for part in parts if part.steps]
    if len(left) == 1 and (name := ("the case ", *_listed(write, left[0].case)) if left[0].case else left[0].name):
        clauses.append(("it remains to check ", *name, ", in ", *pointers[0]))
    elif left:
        verb = "the sum is false by " if isinstance(rule, rules.Linear) and left == parts[-1:] else "this leaves "
        clauses.append((verb, *in_a_list(pointers)))
    return tuple(piece for clause in clauses for piece in ("; ", *clause))


def _action(write: Notation, goal: Goal, rule: rules.Rule, following: int) -> Words:
    target = len(goal.facts) - 1
    match rule:
        case rules.Cases():
            return ("take cases",)
        case rules.Whole():
            return ("take cases, as no whole number lies between them",)
        case rules.Solve(index, x):
            denied = "suppose not, and to contradict a premise " * (goal.facts[index] not in _premises(goal.everything))
            values = [write(variable(x), "=", value) for value, _ in rule.solved(goal)[2]]
            gives: Words = (", which gives ", *values) if len(values) == 1 else ()
            return (f"{denied}solve ", write.relation(goal.facts[index], "="), " for ", write(variable(x)), *gives)
        case rules.Linear(indices, factors):
            facts = [goal.everything[index] for index in indices]
            summands = in_a_list(_multiple(write, goal, *pair) for pair in zip(factors, facts, strict=True))
            return ("suppose not, and add up ", *summands)
        case rules.Focus(keep) if keep[-1:] == (target,) or not rule.apply(goal)[0]:
            return ("show something stronger",)
        case rules.Focus(keep) if {goal.facts[index] for index in keep} <= {*_premises(goal.everything)}:
            return ("the premises contradict each other, by ", _pointer(following))
        case rules.Focus():
            return _suppose_not(write, goal.everything, following)
        case rules.Reduce():
            return ("clear denominators, and cancel factors of known sign",)
        case rules.Divide(by):
            return ("divide by ", write(by, ">", ZERO))
        case rules.Combine(index, factor):
            other = goal.facts[index].term
            multiple = write(other) if factor == ONE else write(write.factor(factor), "·", write.factor(other))
            return ("subtract ", multiple, ", which the premises make nonnegative")
        case rules.Apply(index, function, small):
            what = function if function in ("exp", "log") else f"the power {function}"
            (term, strict), is_goal = goal.facts[index], index == target
            sign = ("≥" if strict else ">") if is_goal else ("<" if strict else "≤")
            premise = "" if is_goal else "the premise "
            return (f"apply {what} to both sides of {premise}", write(small, sign, term + small))
        case rules.Affine(x, new, offset, scale):
            return _substitution(write, x, new, offset + scale * variable(new))
        case rules.Between(x, new, low, high):
            share = write(ZERO, "≤", variable(new), "≤", ONE)
            return _substitution(write, x, new, low + (high - low) * variable(new), share)
        case rules.Warp(x, new, function):
            return _substitution(write, x, new, named_function(function)[0](variable(new)))
        case rules.Monotone(x, 0, _):
            return ("the left side is concave in ", write(variable(x)), ", so check both ends of its range")
        case rules.Monotone(x, side, strictly):
            trend = (("nondecreasing", "increasing"), ("nonincreasing", "decreasing"))[side == UPPER][strictly]
            end = bound.value if (bound := goal.bound(x, side)) else "+∞" if side == UPPER else "−∞"
            return (f"the left side is {trend} in ", write(variable(x)), ", so check ", write(variable(x), "→", end))
        case rules.Taylor(value, centre, order, new):
            remainder = (f", with a remainder of order {order} at a fraction ", _share(write, new), " of the way")
            return ("expand ", write(value), " by Taylor's theorem about the argument ", write(centre), *remainder)
        case rules.Tail(value, _, new):
            form = rule.subgoals(Goal((), (Fact(value, True),)))[-1][-1].term
            return ("by the classical tail bounds, ", write(value, "=", form), " for some ", _share(write, new))
        case rules.Circle(x, unit, new):
            tangent = write(variable(new), "=", write.applied(sympy.tan, unit * variable(x) / 2))
            return ("write sines and cosines in ", tangent)
        case rules.Cover(cuts):
            shown = "this, or that a premise fails," if target else "this"
            return (f"interval arithmetic with rigorous error bounds shows {shown}", *_pieces(write, goal, cuts))
    raise AssertionError(f"{rule} has no description")


def _pieces(write: Notation, goal: Goal, cuts: str) -> Words:
    """The pieces of a cover: where it cuts each variable's range."""
    cells, points = [rules.whole_range(goal)], {x: dict[float, arb]() for x in goal.variables}
    for cut in cuts:
        ranges = cells.pop()
        if cut != ".":
            low, high = ranges[x := goal.variables[int(cut)]].halves()
            cells += [{**ranges, x: high}, {**ranges, x: low}]
            points[x][float(low.high)] = low.high
    if cuts == ".":
        return (" on the whole range at once",) if points else ()

    def at(x: str) -> Words:
        ordered = sorted(points[x].values())
        near = "at " if all(arb(decimal(each)) == each for each in ordered) else "near "
        texts = [(decimal(each).replace("-", "−"),) for each in ordered]
        if len(texts) > _MOST_CUTS:
            return (write(variable(x)), f" at {len(texts):,} points from about ", *texts[0], " to ", *texts[-1])
        return (write(variable(x)), " ", near, *in_a_list(texts))

    each_range = (piece for x in points if points[x] for piece in (", and that of ", *at(x)))
    return (f" on each of {cuts.count('.'):,} pieces, made by cutting the range of ", *list(each_range)[1:])


def _suppose_not(write: Notation, facts: Sequence[Fact], following: int) -> Words:
    denial = write.relation(facts[-1], "=" * (_assertion(facts)[1] == "≠"))
    supposed = ("suppose that ", denial) if facts[-1].term.variables else ("suppose not",)
    return (*supposed, "; then ", _pointer(following), " contradicts what is assumed")


def _substitution(write: Notation, x: str, new: str, value: Term, within: Formula | None = None) -> Words:
    return ("put ", write(variable(x), "=", value), " with a new variable ", within or write(variable(new)))


def _square(write: Notation, rule: rules.Square) -> Formula:
    square = write.applied(sympy.Pow, rule.root, 2 * ONE)
    return square if rule.weight == ONE else write(write.factor(rule.weight), "·", square)


def _multiple(write: Notation, goal: Goal, factor: Term, fact: Fact) -> Words:
    times = () if factor == ONE else (write.factor(factor), " times ")
    if fact == goal.target:
        return (*times, "the opposite inequality")
    return (*times, write(fact.term, ">" if fact.strict else "=" if goal.signs(fact.term) <= {0} else "≥", ZERO))


def _share(write: Notation, name: str) -> Formula:
    return write(ZERO, "<", variable(name), "<", ONE)


# Statements


def _wanted(write: Notation, facts: Sequence[Fact]) -> Formula:
    return write.condition(facts[-1].negated()) or write(*_assertion(facts), ZERO)


def _opening(write: Notation, premises: Sequence[Fact], whole: frozenset[str]) -> Words:
    given = _listed(write, premises, *(write(variable(x), "∈", "ℤ") for x in sorted(whole)))
    return ("For ", *given, ": ") if given else ()


def _listed(write: Notation, facts: Sequence[Fact], *first: Formula) -> Words:
    """Facts in a sentence. The halves of an equation are joined, and so are the two bounds of a variable."""
    linear = {fact: as_bound(fact, ()) for fact in facts if _is_linear(fact.term)}
    bounds = {bound[:2]: fact for fact, bound in linear.items() if bound}
    told, listed = set[Fact](), list(first)
    for fact in (fact for fact in facts if fact not in told):
        told.add(fact)
        if not fact.strict and (mirror := Fact(-fact.term, False)) in facts:
            told.add(mirror)
            bound = linear.get(fact)
            listed.append(write(variable(bound.variable), "=", bound.value) if bound else write.relation(fact, "="))
        elif not (bound := linear.get(fact)):
            listed.append(write.relation(fact))
        elif (other := bounds.get((bound.variable, -bound.side))) and other not in told:
            told.add(other)
            low, high = sorted(filter(None, (bound, linear[other])), key=lambda each: each.side)
            listed.append(write(low.value, "≤<"[low.strict], variable(low.variable), "≤<"[high.strict], high.value))
        else:
            listed.append(write.bound(bound))
    return in_a_list((formula,) for formula in listed)


def _is_linear(term: Term) -> bool:
    return all(a.kind == "variable" and e == 1 for a, e in term.powers if a.variables)


def _first(heading: ArgumentLine) -> Words:
    """A pointer to the line that proves what a heading names."""
    return (_pointer(heading.inner[0].number),) if heading.inner else heading.reason[1:2]


def _pointer(number: int | None) -> Reference:
    return Reference("step", str(number))


def in_a_list(phrases: Iterable[Words]) -> Words:
    """Phrases in a sentence: "a, b and c"."""
    *others, last = list(phrases) or [()]
    separators = [", "] * (len(others) - 1) + [" and "]
    return (*(piece for phrase, after in zip(others, separators, strict=False) for piece in (*phrase, after)), *last)


# Points and regions


def point(values: Mapping[str, Term]) -> str:
    """An exact point as text: "x = 1, y = 0.5"."""
    return ", ".join(f"{x} = {exact(values[x])}" for x in sorted(values))


def exact(value: Term) -> str:
    """An exact value as text: a decimal, if one is exact."""
    return str(value).replace("exp(1)", "e") if value.rational is None else in_full(value.rational)


def sides(values: Mapping[str, Term], terms: tuple[Term, Term]) -> tuple[str, str]:
    """Both sides at a point, to enough digits to tell them apart."""
    texts = ("?", "?")
    for bits, digits in ((BITS, 6), (BITS, 12), (BITS, 24), (BITS, 40), (8 * BITS, 70), (MAX_PRECISION, 320)):
        with precision(bits), suppress(Declined):
            left, right = (Cell({}).plain(substitute(term, values)) for term in terms)
            texts = decimal(left.low, digits), decimal(right.low, digits)
            if texts[0] != texts[1] and texts == (decimal(left.high, digits), decimal(right.high, digits)):
                break
        if texts == ("0", "0") and all(r.low == r.high for r in (left, right)):
            break
    small, large = exact_sides(values, terms)
    return small or texts[0], large or texts[1]


def exact_sides(values: Mapping[str, Term], terms: tuple[Term, Term]) -> list[str]:
    """Each side at a point if it is a short decimal, and otherwise nothing."""
    with suppress(Declined):
        numbers = [substitute(term, values).rational for term in terms]
        texts = ["" if x is None or (x.numerator * x.denominator).bit_length() > 200 else in_full(x) for x in numbers]
        return ["" if "/" in text or len(text) > 16 else text for text in texts]
    return ["", ""]


def decimal(x: arb, digits: int = 6) -> str:
    """A ball's midpoint as text, to that many significant digits and without trailing zeros."""
    if not x.is_finite():
        return "∞" if x > 0 else "−∞"
    mantissa, marker, exponent = x.mid().str(digits, radius=False).partition("e")
    return (mantissa.rstrip("0").rstrip(".") if "." in mantissa else mantissa) + marker + exponent.lstrip("+")


def counterexample(values: Mapping[str, Term], terms: tuple[Term, Term], is_equation: bool) -> str:
    """A sentence that gives the point, and the values of the conclusion's two sides there."""
    digits = sides(values, terms)
    small, large = map(about, digits, map(bool, exact_sides(values, terms)))
    where = f"At {point(values)} the premises hold, and the" if values else "The"
    if digits[0] == digits[1]:
        with suppress(Declined):
            if constant_signs(substitute(terms[0] - terms[1], values)) == {0}:
                return f"{where} two sides are equal: both are {small}."
        return f"{where} two sides are both {digits[0]}, to the digits shown."
    if is_equation:
        return f"{where} sides that should be equal are {small} and {large}."
    return f"{where} side that should be smaller is {small}, against {large}."


def region(ranges: Mapping[str, Interval]) -> str:
    """The range of each variable as text: "0 < x ≤ 1, -2 ≤ y ≤ 2"."""

    def sign(end: arb, is_open: bool) -> str:
        return "<" if is_open or not end.is_finite() else "≤"

    return ", ".join(
        f"{decimal(r.low, 4)} {sign(r.low, r.low_open)} {x} {sign(r.high, r.high_open)} {decimal(r.high, 4)}"
        for x, r in sorted(ranges.items())
    )
