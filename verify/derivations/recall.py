"""The search for a derivation, with its outcome written for the memo of the built-in paper and read back from it."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pkgutil import resolve_name
from typing import Any

from bounds.derivation import Step
from verify.derivations.automatic.search import NotFound, Task, find
from verify.derivations.deduction import Deduction, assume, lemmas_under, write_part
from verify.derivations.kernel.rules import Inference, Part, check_part
from verify.derivations.kernel.terms import Refused
from verify.prover.certificate import read_step
from verify.prover.memo import remembered

_Deduce = Callable[[Step], Deduction]
_FACTS = ("fact", "by", "yes", "no", "base", "step", "slope")
"""The arguments of the kernel's rules that are earlier steps."""


def recalled(task: Task, deduce: _Deduce) -> Deduction:
    """What `find` gives or raises."""

    def question() -> object:
        cited = [(lemmas_under(each), sorted(each.fact.given), each.fact.then) for each in task.cited]
        return task.goals, sorted(task.granted), cited, task.opens, task.seconds

    def search() -> Deduction | NotFound:
        try:
            return find(task, deduce)
        except NotFound as failure:
            return failure

    outcome = remembered(question, search, _written, lambda written: _read(written, task, deduce))
    if isinstance(outcome, NotFound):
        raise outcome
    return outcome


def _written(outcome: Deduction | NotFound) -> dict[str, Any]:
    if isinstance(outcome, NotFound):
        return {"failure": str(outcome), **write_part(assume(*outcome.known), ())}
    return write_part(outcome, ())


def _read(written: dict[str, Any], task: Task, deduce: _Deduce) -> Deduction | NotFound | None:
    with suppress(Refused, ImportError, AttributeError):
        cited = {each.arguments["lemma"]: each for fact in task.cited for each in _citations(fact)}
        for name in (step["lemma"] for step in written["steps"] if step["rule"] == "cite"):
            if name not in cited:
                cited[name] = deduce(resolve_name(f"bounds.paper.derivations.{name.replace('/', ':')}"))
        part = check_part(written, {name: Part((), (Inference("cite", {}, e.fact),)) for name, e in cited.items()})
        if "failure" in written:
            return NotFound(written["failure"], part.fact.then)
        names = {term: name for each in cited.values() for term, name in each.names.items()}
        return _deduction(part).naming({**names, **task.names})
    return None


def _citations(fact: Deduction) -> Iterator[Deduction]:
    """The citation that a cited fact is, or gathers its conclusions from."""
    yield from [fact] if fact.rule == "cite" else (each for each in fact.arguments.get("by", ()) if each.rule == "cite")


def _deduction(part: Part) -> Deduction:
    done: list[Deduction] = []

    def argument(name: str, value: Any) -> Any:
        if name in _FACTS:
            return tuple(done[position] for position in value) if isinstance(value, tuple) else done[value]
        return tuple(map(read_step, value)) if name == "proof" else value

    for rule, arguments, fact in part.steps:
        done.append(Deduction(rule, {name: argument(name, value) for name, value in arguments.items()}, fact))
    return done[-1]
