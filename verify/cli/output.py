"""The output of a command that judges claims: its saved report, its summary and its exit status."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from verify.cli import INTERRUPTED

if TYPE_CHECKING:
    from verify.results.report import Report

_NOT_REPEATED = ("only", "more", "out")
_IN_THE_ID = ("tighten", "drop")  # Of `falsify`: the id of a claim says how it was altered.


def finish(report: "Report", out: Path) -> int:
    """Record the command line in the report, save it, print its summary, and return the exit status."""
    from verify.report.folder import destination
    from verify.report.terminal import print_summary

    context = click.get_current_context()
    options = {name: _plain(value) for name, value in context.params.items() if name != "more"}
    options["only"] = [*context.params.get("only", ()), *context.params.get("more", ())]
    report = replace(
        report,
        options=options | dict(report.options),
        seed=options.get("seed"),
        reproduce=_line(context),
        claims_file=_from_anywhere("claims_file", context.params.get("claims_file") or ""),
    )
    print_summary(report, report.save(destination(out, report.partial)))
    return INTERRUPTED if report.partial and report.exit_status != 1 else report.exit_status


def _plain(value: Any) -> Any:
    return [*map(_plain, value)] if isinstance(value, tuple) else str(value) if isinstance(value, Path) else value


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
                words += [parameter.opts[0], _from_anywhere(name, item)]
    return shlex.join(words)


def _from_anywhere(name: str, value: Any) -> str:
    """An option's value, with a file by its full path, so that the command runs in any folder."""
    from simulations.data.built_in import is_builtin

    is_file = isinstance(value, Path) or (name == "data" and not is_builtin(value))
    return str(Path(value).expanduser().absolute() if is_file else value)
