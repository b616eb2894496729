"""The commands that write a report: `run`, `check`, `log`, `falsify`, `sweep` and `experiment`.

Each holds its output folder while it works, and then saves the report, prints its summary and returns its exit status.
"""

import shlex
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from verify.cli import options

if TYPE_CHECKING:
    from bounds.claim import Claim
    from simulations.data.dataset import Dataset
    from verify.report.public import Report

INTERRUPTED = 130

_NOT_REPEATED = ("only", "more", "out")
_IN_THE_ID = ("tighten", "drop")  # Of `falsify`: the id of a claim says how it was altered.


@click.command()
@partial(options.claims, as_paper=True)
@click.option("--thorough", is_flag=True, help="Add the longest runs, search ten times as long, and seek proofs anew.")
@options.seed
@options.device
@options.out("run")
def run(claims: list["Claim"], out: Path, **rest: Any) -> int:
    """Judge a paper's claims: by proof, on its scenarios, and by search."""
    from verify.jobs.run import run
    from verify.report.terminal import progress

    out = _reserve(out)
    with progress() as show:
        report = run(claims, progress=show, **rest)
    return _finish(report, out)


@click.command()
@options.data
@options.activation
@click.option("--width", type=options.integer, default=20, help="The number of neurons, m.")
@click.option("--eta", metavar="X", help="η, or accelerated_eta for that of Corollary 4.2. The stepsize is mη.")
@click.option("--stepsize", metavar="X", help="The stepsize η̃ itself, instead of --eta. Either may be a formula: 10/L.")
@options.loss
@options.weight_decay
@options.steps
@options.start
@options.scale
@options.constants
@options.claims
@click.option(
    "--record", metavar="X,...", multiple=True, help="Formulas for trajectory.csv and its figure: L,r,margin."
)
@click.option("--every", metavar="K|P%", default="1", help="Record each Kth step, or one as t grows by P%.")
@options.spot_check
@options.engine
@options.seed
@options.device
@options.out("check")
def check(
    load_data: Callable[..., "Dataset"],
    claims: list["Claim"],
    steps: int,
    constants: Any,
    record: tuple[str, ...],
    every: str,
    spot_check: bool,
    engine: str,
    seed: int,
    device: str,
    out: Path,
    **network: Any,
) -> int:
    """Judge the claims on one problem of your own."""
    from verify.jobs.check import check
    from verify.jobs.problem import problem
    from verify.report.terminal import progress

    out = _reserve(out)
    posed = problem(load_data(seed), seed=seed, **network)
    with progress() as show:
        report = check(
            posed,
            steps,
            claims,
            constants=constants,
            engine=engine,
            device=device,
            record=options.listed(record),
            every=every,
            spot_check=spot_check,
            progress=show,
        )
    status = _finish(report, out)
    if report.trajectory is not None:
        click.echo(f"{len(report.trajectory):,} steps are in trajectory.csv and trajectory.png beside it.")
    return status


@click.command()
@click.option(
    "--file",
    type=options.PATH,
    required=True,
    help="A table of step, loss and more: CSV or JSON, gzipped or not, trainer_state.json, .npy, .parquet or .xlsx.",
)
@click.option("--stepsize", metavar="X", help="The stepsize η̃, unless the log has a column of it.")
@click.option("--eta", metavar="X", help="η, instead of --stepsize. The stepsize is mη.")
@click.option("--n", type=options.integer, help="The number of samples.")
@click.option("--activation", metavar="NAME|EXPR", help="The activation of a two-layer network.")
@click.option("--width", type=options.integer, help="Its number of neurons, m.")
@click.option("--gamma", metavar="X", help="The margin of its data, or less.")
@click.option("--rho", metavar="X", help="For any other predictor: a bound on ‖∇f‖.")
@click.option("--beta", metavar="X", help="A Lipschitz constant of ∇f.")
@click.option("--kappa", metavar="X", help="A bound on |f − ⟨∇f, w⟩|.")
@click.option("--column", metavar="NAME=COL", multiple=True, help="Where a quantity is, as in L=objective. Repeatable.")
@click.option("--first-step", type=options.integer, default=0, help="The log's number for the start.")
@click.option("--precision", type=click.Choice(["float32", "float64"]), help="The arithmetic of the run.")
@click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, if the file leaves it open.")
@click.option("--sheet", metavar="NAME", help="The sheet of a workbook, by name or position from 1.")
@options.claims
@options.spot_check
@options.out("log")
def log(file: Path, claims: list["Claim"], column: tuple[str, ...], out: Path, **described: Any) -> int:
    """Judge the claims on a training log of your own."""
    from verify.own.logs.check_log import check_log

    if malformed := [pair for pair in column if "=" not in pair]:
        raise click.UsageError(f"--column takes NAME=COL, as in L=objective, not {malformed[0]!r}.")
    out = _reserve(out)
    columns = {name.strip(): header.strip() for name, _, header in (pair.partition("=") for pair in column)}
    return _finish(check_log(file, claims, columns=columns, **described), out)


@click.command()
@options.claims
@click.option("--budget", type=float, metavar="SECONDS", help="The time for each claim.  [default: 5]")
@click.option(
    "--trials",
    type=options.integer,
    metavar="N",
    help="N trials for each claim in place of a time, for a repeatable run.",
)
@click.option("--tighten", metavar="F", help="First lower each larger side by (1 − F) of its size.")
@click.option("--drop", metavar="PREMISE", multiple=True, help="Search without this premise. May be repeated.")
@click.option("--activation", metavar="NAME|EXPR", help="Search with this activation alone.  [default: all that fit]")
@options.loss
@click.option("--stepsize", metavar="X", help="Search with this stepsize alone, a number or a formula such as 10/L.")
@options.weight_decay
@options.seed
@options.workers
@options.scheduler
@options.campaign_out
def falsify(
    claims: list["Claim"],
    budget: float | None,
    trials: int | None,
    tighten: str | None,
    drop: tuple[str, ...],
    seed: int,
    workers: int | None,
    scheduler: str | None,
    out: Path | None,
    **held: Any,
) -> int:
    """Search for counterexamples, and measure how tight each claim is."""
    from verify.campaign.fingerprint import default_folder
    from verify.falsifier.space import SearchSpace
    from verify.jobs.falsify import SearchJob
    from verify.report.terminal import progress

    search = SearchJob(claims, budget, trials, tighten, drop, seed, SearchSpace.of(**held))
    out = _reserve(out or default_folder(search.identity), resumes=True)
    with progress() as show:
        report = search.run(workers, scheduler, out, show)
    return _finish(report, out)


@click.command(epilog="Example: gdverify sweep --data xor --eta 0.1,1,10 --width 4,16 --seed 0-4")
@options.data
@options.activation
@click.option("--width", metavar="M,...", multiple=True, default=["20"], help="The widths. A-B is a range.")
@click.option("--eta", metavar="X,...", multiple=True, help="The values of η. The stepsize is mη.")
@click.option("--stepsize", metavar="X,...", multiple=True, help="The stepsizes η̃ themselves, instead of --eta.")
@options.loss
@options.weight_decay
@click.option("--seed", "seeds", metavar="S,...", multiple=True, default=["0"], help="The starts. A-B is a range.")
@options.steps
@options.start
@options.scale
@options.constants
@options.claims
@options.spot_check
@options.engine
@options.device
@options.workers
@options.scheduler
@options.campaign_out
def sweep(
    load_data: Callable[..., "Dataset"],
    width: tuple[str, ...],
    eta: tuple[str, ...],
    stepsize: tuple[str, ...],
    seeds: tuple[str, ...],
    workers: int | None,
    scheduler: str | None,
    out: Path | None,
    **shared: Any,
) -> int:
    """Judge the claims on a grid of stepsizes, widths and seeds, with a row for each run."""
    from verify.campaign.fingerprint import default_folder
    from verify.jobs.sweep import Grid, run_grid
    from verify.report.terminal import progress

    grid = Grid.of(
        load_data(),
        eta=options.listed(eta) or None,
        stepsize=options.listed(stepsize) or None,
        width=options.whole_numbers(options.listed(width), "--width"),
        seed=options.whole_numbers(options.listed(seeds), "--seed"),
        **shared,
    )
    out = _reserve(out or default_folder(grid.identity), resumes=True)
    with progress() as show:
        report = run_grid(grid, out, workers, scheduler, show)
    status = _finish(report, out)
    click.echo(f"{len(report.rows):,} of {len(grid):,} runs, each with a row in sweep.csv beside it.")
    if report.partial:
        click.echo("Run the same command again to resume.")
    return status


class _ExperimentCommand(click.Command):
    """A command whose help ends with the ids of the experiments. They are looked up late, since that loads sympy."""

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from verify.experiments.run_experiment import IDS

        self.epilog = f"ID is one of {', '.join(IDS)}."
        super().format_epilog(ctx, formatter)


@click.command(cls=_ExperimentCommand)
@click.argument("name", metavar="ID")
@click.option(
    "--data",
    type=options.PATH,
    help="CIFAR-10's binary archive, the folder it unpacks to, or an .npz. Without it, the archive is downloaded once.",
)
@click.option(
    "--full",
    is_flag=True,
    help="Train on the paper's 6,000 images in place of 500, with checkpoints. On a GPU, fig-2-cifar and fig-3 then "
    "run until they have settled, up to a cap.",
)
@click.option("--steps", type=options.integer, help="The length of the runs, in place of the experiment's own.")
@click.option(
    "--checkpoints",
    type=options.PATH,
    help="The folder to save the runs in and resume them from. With --full it defaults to OUT/checkpoints.",
)
@click.option("--out", type=options.PATH, help="The folder to write.  [default: reports/ID]")
@options.seed
@options.device
def experiment(
    name: str,
    data: Path | None,
    full: bool,
    steps: int | None,
    checkpoints: Path | None,
    out: Path | None,
    seed: int,
    device: str,
) -> int:
    """Repeat one of the paper's experiments, and judge what it saw."""
    from verify.experiments.run_experiment import ON_IMAGES, run_experiment
    from verify.report.public import Report
    from verify.report.terminal import print_summary, progress

    out = _reserve(out or Path("reports") / name)
    if full and name in ON_IMAGES:
        checkpoints = checkpoints or out / "checkpoints"
    with progress() as show:
        result = run_experiment(
            name, data=data, full=full, steps=steps, checkpoints=checkpoints, seed=seed, device=device, progress=show
        )
    found = Report(
        result.results,
        result.runs,
        command="experiment",
        options={"id": name, "data": data, "full": full, "steps": steps, "checkpoints": checkpoints, "device": device},
        seed=seed,
        experiments=(result,),
        reproduce="",
    )
    found.save(out)
    print_summary(found, out)
    return found.exit_status


def _reserve(out: Path, resumes: bool = False) -> Path:
    """Hold the output folder until the command ends, and return it.

    A default folder that is in use gives way to another, unless the command `resumes` the work that is saved there.
    """
    from verify.report.folder import reserved

    context = click.get_current_context()
    is_default = context.get_parameter_source("out") is click.core.ParameterSource.DEFAULT
    return context.with_resource(reserved(out, or_another=is_default and not resumes))


def _finish(report: "Report", out: Path) -> int:
    """Record the command line in the report, save it, print its summary, and return the exit status."""
    from verify.report.folder import destination
    from verify.report.terminal import print_summary
    from verify.results.paths import from_report

    context = click.get_current_context()
    folder, file = destination(out, report.partial), context.params.get("claims_file")
    given = context.params | {"out": out}
    options = {name: _shareable(name, value) for name, value in given.items() if name != "more"}
    options["only"] = [*context.params.get("only", ()), *context.params.get("more", ())]
    report = replace(
        report,
        options=options | dict(report.options),
        seed=options.get("seed"),
        reproduce=_line(context),
        claims_file=from_report(file, folder) if file else "",
    )
    print_summary(report, report.save(folder))
    return INTERRUPTED if report.partial and report.exit_status != 1 else report.exit_status


def _line(context: click.Context) -> str:
    """The command as it was given, less its choice of claims and its output folder."""
    words = ["gdverify", context.info_name or ""]
    left_out = (*_NOT_REPEATED, *_IN_THE_ID) if context.info_name == "falsify" else _NOT_REPEATED
    for parameter in context.command.params:
        name = parameter.name or ""
        if name in left_out or context.get_parameter_source(name) is not click.core.ParameterSource.COMMANDLINE:
            continue
        value = context.params[name]
        if isinstance(value, bool):
            words.append((parameter.opts if value else parameter.secondary_opts)[0])
        else:
            for item in value if parameter.multiple else [value]:
                words += [parameter.opts[0], str(_shareable(name, item))]
    return shlex.join(words)


def _shareable(name: str, value: Any) -> Any:
    """An option's value, with a file by the way to it from the project's folder."""
    from simulations.data.built_in import is_builtin
    from verify.results.paths import short

    if isinstance(value, Path) or (name == "data" and not is_builtin(value)):
        way = short(value)
        return f"./{way}" if name == "data" and is_builtin(way) else way
    return list(value) if isinstance(value, tuple) else value
