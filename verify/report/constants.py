"""An activation's certified constants as JSON, as a table and as files."""

import json
from pathlib import Path
from typing import Any

from verify.report.folder import GENERATOR, RECORD, publish
from verify.report.tables import csv_text
from verify.results.constants import CertifiedConstants, outward

COLUMNS = ("constant", "exists", "low", "high", "where")
_TABLE = "constants.csv"


def rows(found: CertifiedConstants) -> list[tuple[Any, ...]]:
    """A row of `COLUMNS` for each constant, with the ends of its enclosure rounded outward."""
    return [(name, e.exists, *outward(e.low, e.high), e.where) for name, e in found.enclosures.items()]


def document(found: CertifiedConstants) -> dict[str, Any]:
    """The constants as a JSON object: the safe end of each one's enclosure, the enclosures, and the premises."""
    safe, enclosures = {}, {}
    for name, exists, low, high, where in rows(found):
        safe[name] = (low if name == "alpha" else high) if exists else None
        enclosures[name] = {"exists": exists, "low": low, "high": high, "where": where}
    heading = {"format": 1, "activation": found.activation.name}
    return heading | safe | {"enclosures": enclosures, "premises": found.premises}


def save(found: CertifiedConstants, folder: Path) -> None:
    """Write constants.csv and run.json into a folder, whole or not at all."""
    record = document(found) | {"generator": GENERATOR, "command": "constants", "files": [_TABLE, RECORD]}
    files = {_TABLE: csv_text(COLUMNS, rows(found)).encode(), RECORD: json.dumps(record, indent=1).encode()}
    publish(folder, lambda taken: files, found.activation.name)
