"""The section "Setting and notation", and the links from each symbol and assumption of a page to its definition."""

from collections.abc import Callable, Mapping
from typing import Any

from jinja2 import Template
from markupsafe import Markup


def render(template: Template, context: Mapping[str, Any]) -> str:
    return template.render(context)


def nav() -> Markup:
    return Markup()


def section() -> Markup:
    return Markup()


def scope(*subjects: Any, caller: Callable[[], str]) -> Markup:
    return Markup(caller())


def where() -> Markup:
    return Markup()


def assumption(name: str) -> Markup:
    return Markup.escape(name)
