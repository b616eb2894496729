"""Paths as a report writes them. A report is for sharing, and a full path tells the name of its user.

The *project's folder* is the one in which the command was given.
"""

import getpass
import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from verify.results.report import ReportData
from verify.results.result import Judgement
from verify.results.run_summary import RunSummary

_WORDED = {
    ReportData: ("results", "runs", "options", "data"),
    Judgement: ("detail", "witness", "assumed", "remarks"),
    RunSummary: ("name", "description", "facts", "notes"),
}


def short(path: str | os.PathLike[str], project: Path | None = None) -> str:
    """The way to a file from the project's folder.

    Where that passes the user's name, it starts at ~ instead. If it does so too, only the file's name is left.
    """
    project, full = project or Path.cwd(), Path(os.path.expanduser(path)).absolute()  # noqa: PTH111 - It never raises.
    # A link may lead into the project or out of it, so the file is sought both as it was named and as it really lies.
    places = [Path(os.path.realpath(full.parent), full.name), *([] if ".." in full.parts else [full])]
    homes = _homes()
    ways = [Path("~", place.relative_to(home)) for place in places for home in homes if place.is_relative_to(home)]
    with suppress(ValueError):  # No way leads to another drive.
        direct = (Path(os.path.relpath(place, project)) for place in places)
        ways = [*sorted(direct, key=lambda way: (".." in way.parts, len(way.parts))), *ways]
    is_above_home = any(project in home.parents for home in homes)
    for way in ways:
        is_the_projects_own = way.parts[:1] not in (("..",), ("~",)) and not is_above_home
        if is_the_projects_own or _user_names().isdisjoint(way.parts):
            return way.as_posix()
    return full.name


def from_report(file: Path, folder: Path) -> str:
    """The way to a file from a report's folder. Empty if it names a folder that the way from the project's does not."""
    way = short(file, Path(os.path.realpath(folder)))
    return way if set(Path(way).parts) <= {"..", *Path(short(file)).parts} else ""


def shareable(value: Any) -> Any:
    """A report or a part of one with short paths, also within sentences, which may quote an error in a user's code."""
    if names := next((names for kind, names in _WORDED.items() if isinstance(value, kind)), ()):
        parts = {name: getattr(value, name) for name in names}
        return value if (changed := shareable(parts)) == parts else replace(value, **changed)
    match value:
        case os.PathLike():
            return short(value)
        case str() if os.sep in value:
            return _shortener(Path.cwd(), _homes())(value)
        case Mapping():
            return {key: shareable(item) for key, item in value.items()}
        case _ if type(value) in (list, tuple):
            return type(value)(map(shareable, value))
    return value


@cache
def _shortener(project: Path, homes: tuple[Path, ...]) -> Callable[[str], str]:
    """A function that cuts the full paths in a text after the project's folder, the home or the user's name."""
    names = dict.fromkeys(homes, "~") | ({} if any(project in home.parents for home in homes) else {project: "."})
    spelled = {str(folder): name for folder, name in names.items() if folder != folder.parent}
    elsewhere = (rf"(/[\w.-]+)+/{re.escape(name)}" for name in _user_names() if name)
    either = "|".join([*map(re.escape, sorted(spelled, key=len, reverse=True)), *elsewhere]) or "(?!)"
    pattern = re.compile(rf"(?<![\w.)~])({either})(?![\w-])")
    return partial(pattern.sub, lambda found: spelled.get(found[1], "…"))


def _homes() -> tuple[Path, ...]:
    """The home folder, as it is named and as it really lies."""
    home = os.path.expanduser("~")  # noqa: PTH111
    return (Path(home), Path(os.path.realpath(home))) if home != "~" else ()


def _user_names() -> set[str]:
    names = {home.name for home in _homes()}
    with suppress(KeyError, OSError):  # A container's user may have no name.
        names.add(getpass.getuser())
    return names
