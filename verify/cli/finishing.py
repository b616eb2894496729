"""What every command that writes a report does last."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from verify.cli import INTERRUPTED

if TYPE_CHECKING:
    from verify.report import Report

_NOT_REPEATED = ("only", "more", "out")


def finish(report: "Report", out: Path) -> int:
    """Record the command line in the report, save it, print its summary, and return the exit status."""
    from verify.report import destination, print_summary

    context = click.get_current_context()
    options = {name: _plain(value) for name, value in context.params.items() if name != "more"}
    options["only"] = [*context.params.get("only", ()), *context.params.get("more", ())]
    report = replace(report, options=options | dict(report.options), seed=options.get("seed"), reproduce=_line(context))
    print_summary(report, report.save(destination(out, report.partial)))
    return INTERRUPTED if report.partial and report.exit_status != 1 else report.exit_status


def _plain(value: Any) -> Any:
    return [*map(_plain, value)] if isinstance(value, tuple) else str(value) if isinstance(value, Path) else value


def _line(context: click.Context) -> str:
    words = ["gdverify", context.info_name or ""]
    for parameter in context.command.params:
        name = parameter.name or ""
        if name in _NOT_REPEATED or context.get_parameter_source(name) is not click.core.ParameterSource.COMMANDLINE:
            continue
        value = context.params[name]
        if isinstance(value, bool):
            words.append((parameter.opts if value else parameter.secondary_opts)[0])
        else:
            words += [
                f"{word}" for item in (value if parameter.multiple else [value]) for word in (parameter.opts[0], item)
            ]
    return shlex.join(words)
