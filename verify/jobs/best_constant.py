"""`best_constant`: from the prover for an inequality in real variables, and from runs for a claim about descent."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

from sympy import Expr

from bounds.activations import Activation
from bounds.catalog import CLAIMS
from bounds.claim import Claim, Kind
from bounds.errors import InputError
from bounds.formula.parser import Number
from bounds.formula.reading import Formula, Names
from bounds.symbols.quantity import Constant
from bounds.text import listed
from verify.prover.best_constant import enclose_best
from verify.prover.prove import Question
from verify.results.constants import BestConstant
from verify.results.report import Progress


def best_constant(
    statement: Claim | Formula,
    constant: str,
    where: Formula | Sequence[Formula] = (),
    timeout: float = 30.0,
    *,
    variables: Names = (),
    integers: Names = (),
    latex: bool = False,
    trials: int | None = None,
    activation: str | Expr | Activation | None = None,
    loss: str | Expr = "logistic",
    stepsize: Number | None = None,
    weight_decay: Number = 0,
    seed: int = 0,
    progress: Progress | None = None,
) -> BestConstant:
    """The best value of the unknown named `constant`, in a claim or in an inequality that is given as for `prove`.

    In real variables it is enclosed to a relative 1e-6. For a claim about descent there is one end alone: what the
    scenarios and the search need. `trials` and the arguments after it are for that search, as in `falsify`, and
    `timeout` limits each proof.

    >>> best = best_constant("exp(x) <= 1 + x + C*x^2", "C", where="x <= 1")
    >>> float(best.low), float(best.high)
    (0.71828182, 0.71828191)
    """
    if isinstance(statement, Claim) and (where, variables, integers, latex) != ((), (), (), False):
        raise InputError(
            "A Claim has its own premises, so give it without `where`, `variables`, `integers` and `latex`."
        )
    if isinstance(statement, str) and statement in CLAIMS:
        raise InputError(f"{statement} has no unknown constant. Give a Claim of your own with a symbol in its place.")
    if isinstance(statement, Claim):
        claim, question = statement, None
    else:
        question = Question.of(statement, where, variables, integers, latex, str(constant))
        claim = question.claim
    if claim.kind is Kind.REAL:
        if (trials, activation, loss, stepsize, weight_decay) != (None, None, "logistic", None, 0):
            raise InputError(
                "This inequality is in real variables, so no run is made. For a claim about descent, write it in the "
                "symbols of verify.vocabulary, and not as text."
            )
        if names := [part.name for part in claim.parts if isinstance(part, Constant)]:
            reading = f"This takes {listed(names)} for any number in its range that the premises allow."
            warnings.warn(f"{reading} To ask about problems, add an assumption such as TWO_LAYER.", stacklevel=3)
        return _answer(question, timeout) if question else enclose_best(claim, str(constant), timeout)
    # The engines take seconds to load, which an inequality in real variables should not wait for.
    from verify.falsifier.needed_constant import needed_constant
    from verify.falsifier.space import SearchSpace
    from verify.jobs.problem import prepare, scenarios_of

    space = SearchSpace.of(activation, loss, stepsize, weight_decay)
    return needed_constant(claim, str(constant), space, scenarios_of([claim]), prepare, trials, seed, timeout, progress)


def _answer(question: Question, timeout: float) -> BestConstant:
    """The best constant of an inequality, with how that was read."""
    if question.reading.doubt:
        raise InputError(f"One end of a best constant rests on a counterexample. {question.reading.doubt}")
    best = enclose_best(question.claim, question.reading.constant, timeout)
    return replace(best, detail=question.remarked(best.detail), result=question.answered(best.result))
