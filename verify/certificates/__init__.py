"""Certificates: JSON objects from which a proof or a counterexample can be derived again, by anyone."""

from verify.certificates.format import FORMAT, Rejected, envelope
from verify.certificates.replaying import Replay, replay

__all__ = ["FORMAT", "Rejected", "Replay", "envelope", "replay"]
