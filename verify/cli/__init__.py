"""The `gdverify` command.

reports   the commands that write a report
queries   the commands that print their answer
coq       the command that has Coq check certificates
options   the options that several of them share

The library is imported inside each command, so that a command line waits only for what it uses.
"""

import gc
import sys
import traceback
from collections.abc import Sequence
from typing import NoReturn

import click

from bounds.errors import InputError
from verify.cli.coq import coq
from verify.cli.queries import constants, list_claims, prove, replay, show
from verify.cli.reports import INTERRUPTED, check, experiment, falsify, log, run, sweep

BAD_INPUT, CRASHED = 2, 4


class _UnsortedGroup(click.Group):
    """A group whose help lists the commands in the order in which they were given."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_UnsortedGroup,
    commands=[run, list_claims, show, check, log, prove, constants, falsify, sweep, replay, coq, experiment],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(package_name="gd-verify")
def _gdverify() -> None:
    """Prove, test and refute inequalities about large-stepsize gradient descent.

    An option that takes a whole number also takes one such as 1e5.
    """


def execute(arguments: Sequence[str] | None = None) -> int:
    """Run a command line and return its exit status. A subcommand returns its status, or None for 0."""
    try:
        return int(_gdverify.main(arguments, "gdverify", standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
        return BAD_INPUT
    except InputError as error:
        click.echo(f"Error: {error}", err=True)
        return BAD_INPUT
    except click.Abort:
        click.echo("Interrupted.", err=True)
        return INTERRUPTED
    except MemoryError:
        click.echo("gdverify ran out of memory. This says nothing about any claim. Try a smaller problem.", err=True)
        return CRASHED
    except Exception:
        # Python's own status for a crash is 1, which here means "refuted".
        traceback.print_exc()
        click.echo("gdverify itself failed. This says nothing about any claim.", err=True)
        return CRASHED


def main() -> NoReturn:
    """The entry point: run the process's command line, and exit with its status."""
    gc.set_threshold(50_000, 30)  # Importing sympy makes many objects and no garbage. This saves a fifth of the start.
    status = execute()
    gc.freeze()  # Python would search them for garbage again as it ends.
    sys.exit(status)
