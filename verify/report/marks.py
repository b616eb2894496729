"""The marks "checked by Coq" on a saved report.

The page keeps an empty place for each certificate, under its digest. So a mark can only go to the very certificate
from which the page was made, whatever lies beside it by then.
"""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from markupsafe import Markup

from bounds.text import counted
from verify.certificates import digest
from verify.report import folder
from verify.report.wording import example
from verify.results.result import Judgement, Verdict

_PLACE = re.compile(r"<!--coq (\w+)-->.*?<!--/coq-->", re.DOTALL)

_SUMMARY = Markup('<small>The proof assistant Coq has <a href="#:coq">accepted {}</a> of this report.</small>')
_MARK = Markup(' <a class="tag" href="#:coq:{}">checked by Coq</a>')
_STATEMENT = Markup('<pre id=":coq:{}">{}</pre>\n')
_SECTION = Markup("""<section id=":coq">
<h2>Checked by Coq</h2>
<p>The proof assistant Coq has accepted the certificates of these statements, from the axioms of the real numbers and
classical logic. What is left to trust is Coq, and that the statements and the definitions below say what was meant.</p>
<details><summary>The definitions</summary><pre>{}</pre></details>
{}</section>
""")


class Checked(NamedTuple):
    """The statement of each certificate that Coq accepted, by its digest, and the definitions that they use."""

    statements: Mapping[str, str]
    definitions: str


def place_for(result: Judgement | Literal["summary", "statements"]) -> Markup:
    """The place for the mark of the certificate on which a verdict rests, or for what is said of all of them."""
    if isinstance(result, str):
        return _place(result)
    quoted = example(result) if result.verdict is Verdict.REFUTED else None
    certificate = result.proof if result.verdict is Verdict.PROVED else quoted and quoted.certificate
    return _place(digest(certificate)) if certificate and certificate.get("kind") != "run" else Markup()


def _place(name: str, content: str = "") -> Markup:
    return Markup("<!--coq {}-->{}<!--/coq-->").format(name, content)


def mark(report: Path, checked: Checked) -> int | None:
    """Replace the marks on a report's page, and say how many certificates have one. None if it has no places."""
    marked: list[str] | None = None

    def rewritten(page: bytes) -> bytes:
        nonlocal marked
        if not (names := dict.fromkeys(_PLACE.findall(text := page.decode()))):
            return page
        marked = [name for name in names if name in checked.statements]
        contents = {name: _MARK.format(name[:16]) for name in marked}
        if marked:
            statements = Markup().join(_STATEMENT.format(name[:16], checked.statements[name]) for name in marked)
            contents["statements"] = _SECTION.format(checked.definitions, statements)
            contents["summary"] = _SUMMARY.format(counted(len(marked), "certificate"))
        return _PLACE.sub(lambda found: _place(found[1], contents.get(found[1], "")), text).encode()

    folder.amend(report, folder.PAGE, rewritten)
    return None if marked is None else len(marked)
