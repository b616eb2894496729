"""`replay`: deriving a certificate again from its own contents. Earlier formats are known only here."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import sympy
from sympy.core.relational import Relational

from bounds.activations import Activation, z
from bounds.arithmetic import Balls, Scope
from bounds.catalog import known_with, papers_of
from bounds.claim import Claim, Kind
from bounds.credit import credited
from bounds.errors import InputError
from bounds.formula import parse, unparse
from bounds.formula.printer import worded
from bounds.symbols.operators import quantified
from bounds.symbols.quantity import Defined, Free
from bounds.text import printable
from verify.certificates import FORMAT, Rejected, python_in, read_claim, whose
from verify.prover.clock import Clock, OutOfTime
from verify.results.result import Certificate

MALFORMED = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError)
"""What reading a certificate of the wrong shape may raise."""

_LARGEST_FILE = 2**29
_REWRITING_SECONDS = 10.0  # sympy takes exponential time on nested cases.


@dataclass(frozen=True)
class Replay:
    """Whether a certificate was confirmed, with the steps of the derivation or the reason for rejecting it."""

    confirmed: bool
    lines: tuple[str, ...]

    def __bool__(self) -> bool:
        return self.confirmed

    def __str__(self) -> str:
        # A name in a certificate must not start a line of its own, or steer the terminal.
        lines = (printable(line).replace("\n", "\\n") for line in self.lines)
        return ("confirmed: " if self.confirmed else "rejected: ") + "\n  ".join(lines)


def replay(certificate: Certificate | str | os.PathLike[str], claims: Iterable[Claim] = ()) -> Replay:
    """Check a certificate or its file. `claims` is needed only for an observable or an assumption of your own."""
    content, own = loaded(certificate), list(claims)
    require_its_file(content, own)
    try:
        known = known_beside(own)
        claim = read_claim(content["claim"], known)
        lines = _derive(claim, migrated(content, claim), known)
    except (Rejected, InputError) as error:
        return Replay(False, (str(error),))
    except MALFORMED as error:
        return Replay(False, (f"it is malformed ({type(error).__name__}: {error})",))
    owner = whose(claim)
    given = [credited(each, [claim]) for each in claim.assumptions] + [worded(p.stated) for p in claim.premises]
    name = repr(claim.id) if " " in claim.id and owner else claim.id
    then = (worded(quantified(conclusion)) for conclusion in claim.conclusions)
    statement = [f"given: {'; '.join(given) or 'nothing'}", f"then: {'; '.join(then)}"]
    # Nothing vouches for the names in a claim that is not the paper's, so they are spelled out.
    defined = (p for p in claim.parts if owner and isinstance(p, Defined) and not isinstance(p, Free))
    where = [f"where: {p.name} = {worded(p.definition)}" for p in defined]
    free = (p for p in claim.parts if isinstance(p, Free) and content["kind"] == "run")
    where += [f"at: {p.name} = {content['free'].get(p.name) or worded(p.definition)}" for p in free]
    since = ["The claim has been restated since. This certificate is about the statement above."] * claim.is_earlier
    stands, verdict, *point = _outcome(claim, content["kind"])
    return Replay(stands, (f"{name}{owner} {verdict}", *statement, *where, *since, *point, *(lines if stands else ())))


def loaded(certificate: Certificate | str | os.PathLike[str]) -> Certificate:
    """A certificate or the content of its file, if it is one in a format that is known."""
    content = certificate if isinstance(certificate, Mapping) else _load(Path(certificate))
    name = "This" if content is certificate else str(certificate)
    if not (isinstance(content, Mapping) and {"format", "kind", "claim"} <= content.keys()):
        raise InputError(f"{name} is not a certificate. Certificates lie in the certificates folder of a report.")
    if type(version := content["format"]) is not int or version < 1:
        raise InputError(f"This certificate is damaged: its format is {version!r:.40}, and no version number.")
    if version > FORMAT:
        raise InputError(f"This release reads certificates of format 1 to {FORMAT}, not {version}. Upgrade it.")
    return content


def require_its_file(certificate: Certificate, own: Sequence[Claim]) -> None:
    if (what := python_in(certificate)) and not own:
        raise InputError(f"Its claim has {what} written in Python. Give the file that declares it with --claims.")


def known_beside(own: Sequence[Claim]) -> dict[str, Claim]:
    """What an id means beside these claims and the lines of their papers' proofs, which may share their Python."""
    proofs = (proof for paper in papers_of(own) if not paper.address for proof in paper.numbered_proofs)
    return known_with([*(each.claim for proof in proofs for line in proof.lines for each in line.with_repairs()), *own])


def _outcome(claim: Claim, kind: str) -> tuple[bool, str] | tuple[bool, str, str]:
    """Whether a certificate that has been checked stands, what it shows, and where a derivation's premises are met.

    Any other certificate holds such a point itself.
    """
    if kind != "derivation" or not claim.given or claim.kind is Kind.REAL:
        return True, "is proved" if kind in ("proof", "derivation") else "is refuted"
    from verify.derivations.derive import is_vacuous
    from verify.jobs.premises import point_meeting

    if point := point_meeting(claim):
        return True, "is proved", f"Ball arithmetic shows that its premises are met at {point}."
    if is_vacuous(claim):
        return False, "says nothing, because its premises contradict each other"
    advice = "A search of small problems and short runs found none. `run` and `check` try larger ones."
    return True, "follows from its premises, but no point is known that meets them", advice


def _load(path: Path) -> object:
    try:
        if path.stat().st_size > _LARGEST_FILE:
            raise InputError(f"{path} is larger than the limit of {_LARGEST_FILE // 2**20} MB for a certificate.")
        return json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not a certificate, which is JSON: {error}.") from None


def _derive(claim: Claim, certificate: Certificate, known: Mapping[str, Claim]) -> list[str]:
    """The argument, by the replay for the certificate's kind. Only that one is loaded, so a proof needs no tactics."""
    if certificate["kind"] == "run" and claim.kind is not Kind.REAL:
        from verify.checker.exact.certificate import replay_run

        return replay_run(claim, certificate)
    if certificate["kind"] == "derivation" and claim.kind is not Kind.REAL:
        from verify.derivations.replay import replay as replay_derivation

        return replay_derivation(claim, certificate, known).as_text()
    if certificate["kind"] == "derivation":
        from verify.derivations.real_replay import replay as replay_named

        return replay_named(claim, certificate, known).as_text()
    if certificate["kind"] in ("proof", "point") and claim.kind is Kind.REAL:
        from verify.prover.replay import replay as replay_real

        return replay_real(claim, certificate)
    raise Rejected(f"a certificate of kind {certificate['kind']!r} cannot settle {claim.id}")


def migrated(stored: Certificate, claim: Claim) -> Certificate:
    """A certificate of any format in today's, with the meaning that it had.

    Formats 2 and 4 only brought a kind, rules and functions, so proofs, points and derivations, with the lemmas inside
    them, are as they were. A run gets the entries that its format implied.
    """
    version, current = stored["format"], {**stored, "format": FORMAT}
    if version == FORMAT or stored["kind"] != "run":
        return current
    if version < 3 or "loss" not in stored:
        current |= {"loss": None, "weight_decay": None}
    current |= {"as_given": stored.get("as_given") is True, "right_slope_at": []}
    # At a kink the first release took the slope of the case that the formula includes, and later ones that on the left.
    # Both wrote format 1, so only its numbers tell which run a certificate is about.
    phi = parse(stored["activation"]["expr"], {"z": z})
    if version == 1 and phi.has(sympy.Piecewise, sympy.Abs, sympy.Min, sympy.Max):
        try:
            _derive(claim, current, {})
        except Rejected:
            current["right_slope_at"] = [unparse(kink) for kink in _kinks_included_on_the_right(phi)]
    return current


def _kinks_included_on_the_right(phi: sympy.Expr) -> list[sympy.Expr]:
    """The rational points at which the case that φ's formula includes has another slope than that on the left.

    sympy only suggests them. Whichever they are, a replay takes one of the two one-sided slopes.
    """
    with suppress(OutOfTime, NotImplementedError), Clock(_REWRITING_SECONDS).enforced():
        by_case = phi.doit().rewrite([sympy.Abs, sympy.Min, sympy.Max], sympy.Piecewise).diff(z)
        edges = sympy.Tuple(*(edge.lhs - edge.rhs for edge in by_case.atoms(Relational)))
        # sympy cannot solve tanh(z − 1) + z = 1. But such a function is rational only where its argument is 0 or 1.
        special = (f.args[0] - k for f in edges.atoms(sympy.Function) if len(f.args) == 1 for k in (0, 1))
        roots = (sympy.solveset(each, z, sympy.Reals) for each in (*edges, *special))
        points = sorted({sympy.S.Zero}.union(*(found.atoms(sympy.Rational) for found in roots)))
        differs = sympy.Ne(by_case, Activation("φ", phi).derivative_by_rules, evaluate=False)
        return [point for point in points if Scope(Balls(256), {z: point}).truth(differs).yes.all()]
    return []
