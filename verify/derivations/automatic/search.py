"""The search for a deduction of some goals from premises and cited facts.

The ways are tried from the cheapest: a combination of what is known, cases, induction, and last the prover on its own.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import chain

from bounds.derivation import Step
from bounds.formula.building import TooLarge
from bounds.symbols.quantity import Defined
from verify.derivations.automatic.combination import BROAD
from verify.derivations.automatic.induction import at_first_steps, by_induction, summed, trends
from verify.derivations.automatic.knowledge import BRIEFLY, Knowledge, Setting
from verify.derivations.automatic.laws import ASSUMED, CITED, DEFINED
from verify.derivations.automatic.polynomials import Ring
from verify.derivations.automatic.promises import kept, routine
from verify.derivations.deduction import Deduction, Support, apply, assume, cut, have, own_names
from verify.derivations.kernel.normal import make
from verify.derivations.kernel.terms import (
    PAST,
    RELATIONS,
    SAMPLE,
    VARIABLES,
    Refused,
    Tree,
    conjuncts,
    constant,
    needs,
    negation,
    require,
    subterms,
)
from verify.derivations.notation import Notation
from verify.prover.clock import Clock, OutOfTime
from verify.results.argument import plain

SECONDS = 3.0
"""About the most processor time that one search takes."""

_MULTIPLES_A_SECOND = 330
"""A search is bounded by a count that is in proportion to its seconds, so that the clock seldom decides."""
_PATIENCE = 3
"""The clock stops a search only after so many times its seconds."""
_CASES = 3
"""How deeply cases may be nested."""


@dataclass(frozen=True)
class Task:
    """What is to be shown, from what. Unless it `opens` functions, each value of one, such as log L, is an unknown."""

    goals: tuple[Tree, ...]
    granted: frozenset[Tree]
    cited: tuple[Deduction, ...]
    names: Mapping[Tree, Defined]
    opens: bool = True
    seconds: float = SECONDS
    combines: bool = True
    """Whether facts are gathered and combined. If not, the prover has the premises alone, and fails far sooner."""


class NotFound(Refused):
    """Raised when a search fails. `known` has the conditions that it did show from what is granted."""

    def __init__(self, reason: str, known: Sequence[Tree] = ()) -> None:
        super().__init__(reason)
        self.known = tuple(known)


def find(task: Task, deduce: Callable[[Step], Deduction]) -> Deduction:
    """A deduction of just the goals, under granted conditions alone. `deduce` gives the fact of an auxiliary lemma."""
    asked = (task.goals, task.granted, task.cited, tuple(task.names.items()), task.seconds, deduce)
    search = _search(*asked) if task.combines else _Search(task, deduce)
    try:
        shown = [search.derived(goal, task.opens) for goal in task.goals]
    except Refused as reason:
        raise NotFound(search.unmet() or str(reason), list(search.known.facts)) from None
    return (shown[0] if len(shown) == 1 else apply("gather", then=task.goals, by=tuple(shown))).naming(task.names)


# A task that fails with its functions closed is often set again with them open.
@lru_cache(maxsize=2)
def _search(
    goals: tuple[Tree, ...],
    granted: frozenset[Tree],
    cited: tuple[Deduction, ...],
    names: tuple[tuple[Tree, Defined], ...],
    seconds: float,
    deduce: Callable[[Step], Deduction],
) -> "_Search":
    return _Search(Task(goals, granted, cited, dict(names), seconds=seconds), deduce)


class _Search:
    def __init__(self, task: Task, deduce: Callable[[Step], Deduction]) -> None:
        def untimed(lemma: Step) -> Deduction:
            before = clock.used
            fact = deduce(lemma)
            clock.seconds += clock.used - before
            return fact

        self.task, clock = task, Clock(_PATIENCE * task.seconds)
        stated = [P for fact in task.cited for P in (*fact.fact.then, *fact.fact.given)]
        terms = [each for each in subterms(*task.goals, *sorted(task.granted)) if each.head in (*VARIABLES, "constant")]
        namesakes = {name.name: term for term, name in own_names(task.names)} | {each.label: each for each in terms}
        ring = Ring(has_width=constant("eta") in subterms(*task.goals, *task.granted, *stated))
        limit = int(task.seconds * _MULTIPLES_A_SECOND) if task.combines else 0
        setting = Setting(task.cited, namesakes, untimed, ring, clock, limit)
        self.known = Knowledge(setting, task.granted, task.goals)
        self._combined: dict[Tree, Deduction | None] = {}
        self._has_looked_back = False

    def derived(self, goal: Tree, opens: bool) -> Deduction:
        """One goal. Raises Refused."""
        if goal not in self._combined:
            self._combined[goal] = self._combination(goal) if self.task.combines else None
        return self._combined[goal] or self._by_prover(goal, opens)

    def _combination(self, goal: Tree) -> Deduction | None:
        self.known.setting.effort = 0
        # A term may be too large for the polynomials or for floats, and yet be within the prover's reach.
        with suppress(OutOfTime, OverflowError, Refused, TooLarge):
            for promised in filter(None, self._ways(goal)):
                with suppress(Refused):
                    if (fact := kept(promised)).fact.given <= self.task.granted:
                        self.known.learn(fact, ASSUMED)
                        return fact
        return None

    def _ways(self, goal: Tree) -> Iterator[Deduction | None]:
        known = self.known
        known.settle()
        yield known.show(goal)
        self._look_back()
        yield _briefly(known, goal)
        for fact in chain(by_induction(known, goal, _briefly), trends(known, goal, _briefly)):
            known.learn(fact, CITED)
            yield _briefly(known, goal)
        yield _thoroughly(known, goal)

    def _look_back(self) -> None:
        """Take up what is known of earlier steps: sums, values at a first step, and conditions that stay met."""
        if self._has_looked_back:
            return
        known, self._has_looked_back = self.known, True
        for fact, cost in [*at_first_steps(known, _briefly), *((each, CITED) for each in summed(known, _briefly))]:
            known.offer(fact, cost)
        for lasting in [each.args[0] for each in sorted(known.granted) if each.head == "reached"]:
            if any(lasting in each.fact.fact.given for each in known.waiting) and lasting not in known.facts:
                for fact in by_induction(known, lasting, _briefly):
                    known.learn(fact, ASSUMED)

    def unmet(self) -> str:
        """A condition of a cited fact that was not shown, in words."""
        for condition in self.known.unmet():
            spelled = plain(Notation(own_names(self.task.names)).condition(condition))
            return f"what it cites needs {spelled}, which was not found to follow from its premises"
        return ""

    def _by_prover(self, goal: Tree, opens: bool) -> Deduction:
        """The goal by one step of arithmetic from the cited facts and the premises, or by the mean of one."""
        task, known, reasons = self.task, self.known, []
        known.setting.effort = 0
        for condition in list(known.unmet()) if opens else ():
            with suppress(Refused, OutOfTime):
                require(condition.head in RELATIONS, "it is no matter of arithmetic")
                known.learn(self._arithmetic(condition, self._facts(CITED), is_open=True), ASSUMED)
                known.settle()
        for attempt in self._attempts(goal, opens):
            try:
                fact = kept(attempt())
                return cut(fact, [kept(known.facts[P]) for P in sorted(fact.fact.given - task.granted)])
            except (Refused, KeyError) as reason:
                reasons.append(reason)
        raise Refused(str(reasons[0]))

    def _attempts(self, goal: Tree, opens: bool) -> Iterator[Callable[[], Deduction]]:
        facts = self._facts(CITED)
        calls = [each for each in subterms(goal, *(fact.fact.then[0] for fact in facts)) if each.head == "call"]
        hidden = frozenset(each for each in calls if each.label != "abs" and each.depends)
        closed = Support(facts, opens_names=True, hidden=hidden, names=self.task.names, seconds=self.task.seconds / 8)
        yield lambda: have([goal], closed)
        if not opens:
            return
        each, more = _without_means(goal), self._facts(ASSUMED)
        for is_open in (False, True):
            yield partial(self._arithmetic, goal, facts, is_open)
        if SAMPLE in goal.depends and more != facts:
            yield lambda: self._arithmetic(goal, more, True)
        if each != goal:
            yield lambda: have([goal], replace(closed, facts=(apply("mean", fact=self._arithmetic(each, more, True)),)))

    def _facts(self, dearest: float) -> tuple[Deduction, ...]:
        known = self.known
        return tuple(known.facts[P] for P, cost in known.costs.items() if cost <= dearest or P in known.granted)

    def _arithmetic(self, goal: Tree, facts: tuple[Deduction, ...], is_open: bool) -> Deduction:
        support = Support(facts, opens_loss=is_open, opens_names=is_open, names=self.task.names)
        return have([goal], replace(support, seconds=self.task.seconds / 4))


def _briefly(known: Knowledge, goal: Tree) -> Deduction | None:
    """A goal by a short search among all that can be known."""
    known.settle()
    if fact := known.show(goal):
        return fact
    known.settle(DEFINED, 3 * BRIEFLY)
    known.seek_signs(goal)
    return known.show(goal, 3 * BRIEFLY)


def _thoroughly(known: Knowledge, goal: Tree) -> Deduction | None:
    """A goal for which a short search has failed: by cases, or by a long one."""
    limit = known.setting.limit
    return _by_cases(known, goal, _CASES) or known.show(goal, limit) or known.show(goal, limit, BROAD)


def _choices(known: Knowledge, goal: Tree) -> Iterator[Deduction]:
    """Facts of the form "this or that": on the goal's own terms, on what is cited, and on its conditions."""
    own = set(subterms(goal))
    open_ones = [P for P in known.costs if P.head == "or" and not set(conjuncts(*P.args)) & known.facts.keys()]
    own_ones = [P for P in open_ones if _chooser(P) in own]
    yield from (known.facts[P] for P in own_ones if not P.depends & {PAST})
    yield from (known.facts[P] for P in open_ones if P in known.granted or known.costs[P] <= CITED)
    for condition in known.unmet():
        is_open = condition.head in ("le", "lt", "reached") and negation(condition) not in known.granted
        if is_open and known.has_values(condition, 0):
            valued = [known.facts[P] for P in sorted(needs(condition))]
            sides = condition.args if condition.head in RELATIONS else ()
            yield routine(make("or", negation(condition), condition), valued, sides)
    yield from (known.facts[P] for P in own_ones)


def _chooser(choice: Tree) -> Tree | None:
    """The term whose value a law of the form "it is this or that" gives."""
    last = conjuncts(choice.args[0])[-1]
    return last.args[0] if last.head == "eq" else None


def _by_cases(known: Knowledge, goal: Tree, depth: int) -> Deduction | None:
    if not depth or not (choice := next(_choices(known, goal), None)):
        return None
    cases, branches = choice.fact.then[0].args, []
    for case in cases:
        supposed = known.assuming(case)
        if not (fact := _briefly(supposed, goal) or _by_cases(supposed, goal, depth - 1)):
            return None
        if fact.fact.given <= known.granted:
            return fact
        branches.append(fact)
    sides = [side for P in conjuncts(*cases) if P.head in RELATIONS for side in P.args]
    fact = cut(
        branches[-1],
        [
            routine(
                cases[-1],
                [choice, *(assume(each) for each in (*sorted(needs(cases[-1])), *map(negation, cases[:-1])))],
                sides,
            )
        ],
    )
    for case, branch in zip(cases[-2::-1], branches[-2::-1], strict=True):
        fact = apply("cases", condition=case, yes=branch, no=fact)
    return cut(fact, filter(None, (known.show(P) for P in sorted(fact.fact.given - known.granted))))


def _without_means(term: Tree) -> Tree:
    """The term with each mean over the samples replaced by what it averages."""
    if term.head == "mean":
        return term.args[0]
    return make(term.head, *map(_without_means, term.args)) if term.head in (*RELATIONS, "add", "mul") else term
