"""Descends on one problem, and streams the run through the checker."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from bounds.claim import Claim
from simulations.engines import descend
from simulations.engines.chunk import Chunk
from verify.checker.checker import Checker
from verify.checker.problem_setting import Setting
from verify.results.progress import Progress
from verify.results.result import Result
from verify.results.run_summary import RunSummary


def judge_run(
    claims: Sequence[Claim],
    setting: Setting,
    steps: int,
    name: str,
    description: str = "",
    *,
    engine: str = "auto",
    device: str = "cpu",
    progress: Progress | None = None,
    stop: Callable[[], bool] = lambda: False,
) -> tuple[list[Result], RunSummary]:
    """`stop` is asked after each chunk. When it says so, the summary is marked partial."""
    assert setting.problem is not None
    checker, done = Checker(claims, setting, name, steps, description), 0
    chunks = descend([setting.problem], steps, direction=setting.direction, engine=engine, device=device)
    for (chunk,) in _one_ahead(chunks):
        checker.feed(chunk)
        done = chunk.first + len(chunk) - 1
        if progress:
            progress(name, done, steps)
        if checker.diverged or stop():
            break
    return checker.finish(partial=done < steps and not checker.diverged)


def _one_ahead(chunks: Iterator[list[Chunk]]) -> Iterator[list[Chunk]]:
    """The engines release the GIL, so the next chunk is made while this one is judged."""
    present = next(chunks, None)
    with ThreadPoolExecutor(1) as pool:
        while present is not None:
            coming = pool.submit(next, chunks, None)
            yield present
            present = coming.result()
