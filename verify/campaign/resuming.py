"""Finding the claims of a saved campaign, which may be those of an earlier release."""

import logging
from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Protocol, Self, TypeVar

from bounds.catalog import editions_of
from bounds.claim import Claim
from bounds.errors import InputError
from verify.campaign.fingerprint import described
from verify.campaign.store import saved_identity

Folder = str | PathLike[str]


class _Identified(Protocol):
    @property
    def identity(self) -> Mapping[str, Any]: ...
    @property
    def claims(self) -> Sequence[Claim]: ...
    def along_with(self, claims: Sequence[Claim]) -> Self: ...


_Job = TypeVar("_Job", bound=_Identified)


def as_saved(
    job_of: Callable[[Sequence[Claim]], _Job],
    claims: Sequence[Claim],
    out: Folder | Callable[[Mapping[str, Any]], Folder] | None,
) -> _Job:
    """The job for these claims, as the release that began the campaign in `out` stated them, or as they are today.

    Those that the release lacked come along. `out` may be a function of the campaign's identity.
    """
    today = None
    for age, edition in enumerate(editions_of(claims) if out is not None else ()):
        try:
            job = job_of(edition or claims)
        except InputError:  # One release may lack a premise that is to be dropped.
            continue
        today = today if age else job
        folder = Path(out(job.identity) if callable(out) else out or "").expanduser()
        if saved_identity(folder) not in [(described(job.identity), known) for known in (age, None)]:
            continue
        if not age:
            return job
        logging.getLogger(__name__).warning(
            "An earlier release began the campaign in %s, and it keeps the claims of that release. "
            "To judge today's, choose another output folder with --out.",
            folder,
        )
        held = {claim.id for claim in job.claims}
        return job.along_with([claim for claim in (() if today is None else today.claims) if claim.id not in held])
    return job_of(claims) if today is None else today
