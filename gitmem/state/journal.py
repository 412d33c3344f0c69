"""A second copy of every write, which the user's own git cannot touch, and the queue of commits to make."""

import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gitmem.memory.key import Key
from gitmem.state.table import DAY, Purged, Table


class Write(NamedTuple):
    batch: str  # the writes of one batch become one commit
    time: float
    key: str
    base: str | None  # git's id for the bytes before, and
    revision: str | None  # after; None where there is no file
    message: str  # as JSON
    data: bytes | None
    seq: int | None = None


_COLUMNS = ", ".join(Write._fields)


class Journal(Table):
    name, kept_days = "journal", 14
    schema = (
        """CREATE TABLE journal (seq INTEGER PRIMARY KEY AUTOINCREMENT, batch TEXT, time REAL, store TEXT, key TEXT,
        base TEXT, revision TEXT, committed INTEGER, message TEXT, data BLOB)""",
        "CREATE INDEX journal_key ON journal (key)",
        "CREATE INDEX journal_waiting ON journal (seq) WHERE NOT committed",
    )

    def add(self, writes: Iterable[Write]) -> None:
        sql = f"INSERT INTO journal (store, committed, {_COLUMNS}) VALUES (?, 0{', ?' * len(Write._fields)})"
        self.database.run_many(sql, [(self.store, *write) for write in writes])

    def withdraw(self, batch: str) -> None:
        self.database.run("DELETE FROM journal WHERE batch = ? AND NOT committed", batch)

    def holds(self, key: str, revision: str) -> bool:
        sql = "SELECT 1 FROM journal WHERE key = ? AND store = ? AND revision = ?"
        return bool(self.database.run(sql, key, self.store, revision))

    def waiting(self) -> list[Write]:
        return self._where("NOT committed")

    def backlog(self) -> tuple[int, float]:
        """How many writes are not committed yet, and the time of the oldest; 0 if there is none."""
        sql = "SELECT count(*), coalesce(min(time), 0) FROM journal WHERE NOT committed AND store = ?"
        number, oldest = self.database.run(sql, self.store)[0]
        return number, oldest

    def committed(self) -> list[Write]:
        """The last bytes that were committed for each file."""
        return self._where("committed AND revision IS NOT NULL")

    def mark_committed(self, writes: Sequence[Write]) -> None:
        older = [(write.key, self.store, write.seq) for write in writes]
        with self.database.transaction():
            self.database.run_many("DELETE FROM journal WHERE key = ? AND store = ? AND seq < ?", older)
            self.database.run_many("UPDATE journal SET committed = 1 WHERE seq = ?", [(w.seq,) for w in writes])

    def queue_again(self, write: Write) -> None:
        self.database.run("UPDATE journal SET committed = 0 WHERE seq = ?", write.seq)

    def drop(self, write: Write) -> None:
        self.database.run("DELETE FROM journal WHERE seq = ?", write.seq)

    def clear(self) -> None:
        """For a store that is deleted."""
        self.database.run("DELETE FROM journal WHERE store = ?", self.store)

    def prune(self) -> None:
        self.database.run("DELETE FROM journal WHERE committed AND time < ?", time.time() - self.kept_days * DAY)

    def erase(self, purged: Purged) -> None:
        """A write that only quotes the text stays until it is committed, since it belongs to another memory."""
        for row in self.database.run("SELECT * FROM journal"):
            key, text = Key.of(row["key"]), f"{row['message']}\n{(row['data'] or b'').decode(errors='replace')}"
            is_purged = row["store"] == purged.store and key.id in purged.ids
            holds_turn = any(f"<!-- turn {turn} " in text for _, turn in purged.turns)
            if is_purged or holds_turn or (row["committed"] and purged.is_quoted_in(text)):
                self.database.run("DELETE FROM journal WHERE seq = ?", row["seq"])

    def _where(self, condition: str) -> list[Write]:
        sql = f"SELECT {_COLUMNS} FROM journal WHERE {condition} AND store = ? ORDER BY seq"
        return [Write(*row) for row in self.database.run(sql, self.store)]
