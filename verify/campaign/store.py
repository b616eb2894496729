"""The finished tasks of a campaign, in one SQLite file. Each is one transaction: it is there whole, or not at all."""

import hashlib
import json
import logging
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from bounds.errors import InputError
from bounds.text import counted
from verify.campaign.fingerprint import program
from verify.campaign.worker import Reply

FILE = "campaign.sqlite"
FORMAT = 2
CLAIM_IDS = "claim ids"

_TABLES = (
    "campaign (format INTEGER, identity TEXT, program TEXT)",
    "stages (stage TEXT PRIMARY KEY, seconds REAL)",
    "tasks (stage TEXT, key TEXT, place INTEGER, result TEXT, seconds REAL, PRIMARY KEY (stage, key))",
    "digests (stage TEXT, key TEXT, digest TEXT, PRIMARY KEY (stage, key))",
)


class Store:
    """The saved tasks of one campaign, and the time that each stage has run.

    The name of each stage begins with the `basis` of its results. Those with another basis stay in the file, unread.
    It holds the file's lock until it is closed, or its process ends. Without a folder it lives in memory.
    """

    def __init__(self, folder: Path | None, identity: Mapping[str, Any], basis: str) -> None:
        self.folder, self.prefix = folder, f"{basis}/"
        with self._explained():
            if folder:
                folder.mkdir(parents=True, exist_ok=True)
            self.database = sqlite3.connect(folder.absolute() / FILE if folder else ":memory:", timeout=0)
            self.database.text_factory = lambda cell: cell.decode(errors="replace")
            try:
                self._open(identity)
                self._warn_of_stale_results()
            except BaseException:
                self.close()
                raise

    def close(self) -> None:
        self.database.close()

    def is_whole(self, stage: str, key: str) -> bool:
        """Whether a task is saved and undamaged. A damaged one is deleted, so that it runs again."""
        stage = self.prefix + stage
        query = "SELECT CAST(result AS BLOB), CAST(digest AS BLOB) FROM tasks LEFT JOIN digests USING (stage, key)"
        if (row := self._row(f"{query} WHERE stage = ? AND key = ?", stage, key)) is None:
            return False
        if row[1] == _digest(row[0] or b"").encode():
            return True
        logging.getLogger(__name__).warning("Task %s is damaged in %s, so it is computed again.", key, self._file)
        with self._explained(), self.database:
            self.database.execute("DELETE FROM tasks WHERE stage = ? AND key = ?", (stage, key))
        return False

    def load(self, stage: str, key: str) -> Reply | None:
        query = "SELECT CAST(result AS TEXT), CAST(seconds AS REAL) FROM tasks WHERE stage = ? AND key = ?"
        return None if (row := self._row(query, self.prefix + stage, key)) is None else Reply(*row)

    def reached(self, stage: str) -> int:
        """How many tasks there are up to the last one that is saved."""
        query = "SELECT ifnull(max(place) + 1, 0) FROM tasks WHERE stage = ? AND typeof(place) = 'integer'"
        return int(self._row(query, self.prefix + stage)[0])

    def seconds(self, stage: str) -> float:
        """How long the stage had run when it was last saved."""
        return float(self._row("SELECT total(seconds) FROM stages WHERE stage = ?", self.prefix + stage)[0])

    def save(self, stage: str, replies: Mapping[str, Reply], place: int, clock: float) -> None:
        """Save the replies to some tasks, by their keys, together with `clock`, the time that their stage has run."""
        with self._explained():
            for key, reply in replies.items():
                task = self.prefix + stage, key
                self.database.execute("INSERT INTO tasks VALUES (?, ?, ?, ?, ?)", (*task, place, *reply))
                self.database.execute("REPLACE INTO digests VALUES (?, ?, ?)", (*task, _digest(reply.json.encode())))
        self.save_clock(stage, clock)

    def save_clock(self, stage: str, clock: float) -> None:
        with self._explained(), self.database:
            self.database.execute("REPLACE INTO stages VALUES (?, ?)", (self.prefix + stage, clock))

    def _row(self, query: str, *values: object) -> Any:
        with self._explained():
            return self.database.execute(query, values).fetchone()

    def _open(self, identity: Mapping[str, Any]) -> None:
        """Lock the file, and make sure that it is this campaign's. One that is refused is left as it was."""
        self.database.execute("PRAGMA locking_mode = EXCLUSIVE")
        with self.database:
            self.database.execute("BEGIN EXCLUSIVE")
            if self._row("SELECT 1 FROM sqlite_master") is None:
                self._add_tables()
                self.database.execute(
                    "INSERT INTO campaign VALUES (?, ?, ?)", (FORMAT, json.dumps(identity), program())
                )
            row = self._row("SELECT format, CAST(identity AS TEXT) FROM campaign WHERE json_valid(identity)")
            if row is None or not isinstance(stored := json.loads(row[1]), dict):
                raise self._refusal(f"has a {FILE} that is damaged or is not gdverify's")
            if (version := row[0]) != FORMAT:
                stored = self._migrate(version, stored, identity)
            # An edit of the claims changes only the basis.
            for name in {**identity, **stored}:
                if name != "claims" and stored.get(name) != identity.get(name):
                    values = json.dumps(stored.get(name)), json.dumps(identity.get(name))
                    how = " ({} there, {} here)".format(*values) if max(map(len, values)) <= 60 else ""
                    raise self._refusal(f"belongs to another campaign, which differs in its {name}{how}")

    def _add_tables(self) -> None:
        for table in _TABLES:
            self.database.execute(f"CREATE TABLE IF NOT EXISTS {table}")

    def _migrate(self, version: object, stored: dict[str, Any], identity: Mapping[str, Any]) -> dict[str, Any]:
        """Bring a file to today's format, and return its identity. No result is touched.

        One of format 1 may lack the digests, and the ids of its claims. It takes those of the command that opens it.
        """
        if version != 1:
            raise self._refusal(f"holds a campaign in format {version}, and this gdverify reads format 1 to {FORMAT}")
        self._add_tables()
        stored.setdefault(CLAIM_IDS, identity[CLAIM_IDS])
        self.database.execute("UPDATE campaign SET format = ?, identity = ?", (FORMAT, json.dumps(stored)))
        return stored

    def _warn_of_stale_results(self) -> None:
        saved, fresh = self._row("SELECT count(*), total(instr(stage, ?) = 1) FROM tasks", self.prefix)
        if saved and not fresh:
            logging.getLogger(__name__).warning(
                "%s has %s that may not come out the same now, as gd-verify, a library or what the claims read may "
                "have changed. Everything is computed again, and the old rows stay in the file.",
                *(self._file, counted(saved, "result")),
            )

    @property
    def _file(self) -> Path:
        return Path(self.folder or "", FILE)

    def _refusal(self, reason: str) -> InputError:
        return InputError(
            f"The folder {self.folder} {reason}. Choose another output folder with --out, "
            f"or delete {FILE} there to give up its saved work."
        )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.DatabaseError) as error:
            match getattr(error, "sqlite_errorcode", sqlite3.SQLITE_IOERR) & 0xFF:
                case sqlite3.SQLITE_BUSY:
                    raise _in_use(self.folder) from None
                case sqlite3.SQLITE_NOTADB | sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_ERROR:
                    raise self._refusal(f"has a {FILE} that is damaged or is not gdverify's ({error})") from None
                case sqlite3.SQLITE_IOERR | sqlite3.SQLITE_FULL | sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_READONLY:
                    raise InputError(
                        f"Cannot save to {self.folder}: {getattr(error, 'strerror', error)}. Check that the disk has "
                        "room and the folder is writable, then run the same command: it resumes from what was saved."
                    ) from error
            raise


def refuse_if_running(folder: Path) -> None:
    """Raise InputError if a campaign is running in a folder now."""
    if (file := folder.absolute() / FILE).is_file():
        try:
            with closing(sqlite3.connect(f"{file.as_uri()}?mode=rw", uri=True, timeout=0)) as database:
                database.execute("SELECT 1 FROM sqlite_master")
        except sqlite3.DatabaseError as error:  # `Store` explains a damaged file.
            if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY:
                raise _in_use(folder) from None


def _in_use(folder: Path | None) -> InputError:
    return InputError(
        f"The folder {folder} is in use by a campaign that is still running. "
        "Wait for it or stop it, or choose another output folder with --out."
    )


def _digest(result: bytes) -> str:
    return hashlib.sha256(result).hexdigest()[:16]
