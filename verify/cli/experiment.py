"""`gdverify experiment`: one of the paper's experiments."""

from pathlib import Path

import click

from verify.cli import options
from verify.cli.output import reserve
from verify.experiments.run_experiment import IDS, ON_IMAGES, run_experiment


@click.command("experiment", epilog=f"ID is one of {', '.join(IDS)}.")
@click.argument("name", metavar="ID")
@click.option(
    "--data",
    type=click.Path(path_type=Path),
    help="CIFAR-10's binary archive, the folder it unpacks to, or an .npz. Without it, the archive is downloaded once.",
)
@click.option(
    "--full",
    is_flag=True,
    help="Train on the paper's 6,000 images in place of 500, with checkpoints. On a GPU, fig-2-cifar and fig-3 then "
    "run until they have settled, up to a cap.",
)
@click.option("--steps", type=int, help="The length of the runs, in place of the experiment's own.")
@click.option(
    "--checkpoints",
    type=click.Path(path_type=Path),
    help="The folder to save the runs in and resume them from. With --full it defaults to OUT/checkpoints.",
)
@click.option("--out", type=click.Path(path_type=Path), help="The folder to write.  [default: reports/ID]")
@options.seed
@options.device
def command(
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
    from verify.report.public import Report
    from verify.report.terminal import print_summary, progress

    out = reserve(out or Path("reports") / name)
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
