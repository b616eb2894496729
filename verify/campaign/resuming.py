"""Finding the claims of a saved campaign, which may be those of an earlier release."""

import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any, Protocol, TypeVar

from bounds.catalog import editions_of
from bounds.claim import Claim
from bounds.errors import InputError
from verify.campaign.fingerprint import described
from verify.campaign.store import saved_identity

Folder = str | PathLike[str]


class _Identified(Protocol):
    @property
    def identity(self) -> Mapping[str, Any]: ...


_Job = TypeVar("_Job", bound=_Identified)


def as_saved(
    job_of: Callable[[Sequence[Claim]], _Job],
    claims: Sequence[Claim],
    out: Folder | Callable[[Mapping[str, Any]], Folder] | None,
) -> _Job:
    """The job for these claims, as the release that began the campaign in `out` stated them, or as they are today.

    `out` may be a function of the campaign's identity.
    """
    for age, edition in enumerate(editions_of(claims) if out is not None else ()):
        with suppress(InputError):  # One release may lack a premise that is to be dropped.
            identity = (job := job_of(edition or claims)).identity
            folder = Path(out(identity) if callable(out) else out or "").expanduser()
            if saved_identity(folder) == described(identity):
                if age:
                    logging.getLogger(__name__).warning(
                        "An earlier release began the campaign in %s, and it keeps the claims of that release. "
                        "To judge today's, choose another output folder with --out.",
                        folder,
                    )
                return job
    return job_of(claims)
