"""Certificates as Coq proofs. Nothing here is trusted: a fault can only make Coq refuse a proof."""
