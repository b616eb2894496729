"""The output of a command that judges claims: its folder, its saved report, its summary and its exit status."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from verify.cli import INTERRUPTED

if TYPE_CHECKING:
    from verify.report.public import Report

_NOT_REPEATED = ("only", "more", "out")
_IN_THE_ID = ("tighten", "drop")  # Of `falsify`: the id of a claim says how it was altered.


def reserve(out: Path, resumes: bool = False) -> Path:
    """Hold the output folder until the command ends, and return it.

    A default folder that is in use gives way to another, unless the command `resumes` the work that is saved there.
    """
    from verify.report.folder import reserved

    context = click.get_current_context()
    is_default = context.get_parameter_source("out") is click.core.ParameterSource.DEFAULT
    return context.with_resource(reserved(out, or_another=is_default and not resumes))


def finish(report: "Report", out: Path) -> int:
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
