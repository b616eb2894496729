"""`check`: judging claims on one problem of the user's."""

from bounds.catalog import Selection, about_descent
from bounds.formula.numbers import whole
from simulations.engines import choose
from simulations.problem import MOST_STEPS, Problem, describe
from verify.checker.interrupt import deferred_interrupt
from verify.checker.loop import EngineChecker
from verify.checker.problem_setting import ConstantsChoice
from verify.jobs.problem import setting_for
from verify.jobs.verdicts import in_order, prove_all
from verify.results.progress import Progress
from verify.results.report import Report

_DATA_FACTS = ("n", "d", "scale", "gamma")


def check(
    problem: Problem,
    steps: int,
    claims: Selection = (),
    *,
    constants: ConstantsChoice = "sharp",
    engine: str = "auto",
    device: str = "cpu",
    progress: Progress | None = None,
) -> Report:
    """Run gradient descent and judge the claims on it: by default, all of the paper's that are about descent.

    `constants` is "sharp", "paper", or the activation's `Constants` as you declare them; those that cannot be
    proved are marked assumed. Ctrl-C gives a partial report of the steps done.
    """
    steps, chosen = whole(steps, "The number of steps", 1, MOST_STEPS), about_descent(claims)
    setting = setting_for(problem, steps, constants)
    problem, name = setting.problem, problem.data.name
    engine = choose([problem], steps, device, engine)
    with deferred_interrupt() as stop:
        checker = EngineChecker(chosen, setting, name, steps, describe(problem, steps))
        results, summary = checker.run(engine=engine, device=device, progress=progress, stop=stop)
    return Report(
        in_order(chosen, [*results, *prove_all(chosen, progress)], [summary]),
        (summary,),
        command="check",
        options={"steps": steps, "engine": engine, "device": device},
        data={"name": name, "notes": list(problem.data.notes), **{key: setting.facts[key] for key in _DATA_FACTS}},
        partial=stop(),
        reproduce="",
    )
