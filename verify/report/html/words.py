"""Words with mathematics among them, as HTML."""

import re

from markupsafe import Markup, escape

from bounds.claim import Assumption, Claim
from bounds.formula.printer import latex
from verify.report.html.mathml import formula
from verify.results import failure
from verify.results.result import Violation

_SCRIPT = re.compile(r"(?<=\b\w)([_^])(\w)\b")


def prose(text: str) -> Markup:
    """Words about mathematics, with x_i and e^κ set as a subscript and a superscript."""
    tags = {"_": "sub", "^": "sup"}
    return Markup(_SCRIPT.sub(lambda found: f"<{tags[found[1]]}>{found[2]}</{tags[found[1]]}>", str(escape(text))))


def required(assumption: Assumption) -> list[Markup]:
    """What an assumption requires: the names of other assumptions, and conditions."""
    return [
        escape(each.name) if isinstance(each, Assumption) else formula(latex(each.condition))
        for each in assumption.requires
    ]


def failed(claim: Claim, violation: Violation) -> Markup:
    """The conclusion that a violation is about, typeset if it is short enough for a sentence."""
    relation = failure.failed(claim, violation)
    is_short = relation is not None and failure.fits_a_sentence(relation)
    return formula(latex(relation)) if is_short else escape(failure.inequality(claim, violation))
