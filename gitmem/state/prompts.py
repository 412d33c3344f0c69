"""What the user typed in each turn, redacted and in full. It is searched with its turn, and never synced."""

from typing import NamedTuple

from gitmem.state.table import Purged, Table


class Prompt(NamedTuple):
    session: str
    turn: str
    time: float
    text: str  # the request, then whatever was typed while the agent worked on it
    repo: str  # empty in rows from version 1


class Prompts(Table):
    name = "prompts"
    schema = (
        "CREATE TABLE prompts (session TEXT, turn TEXT, time REAL, text TEXT, repo TEXT NOT NULL DEFAULT '',"
        " PRIMARY KEY (session, turn))",
        "CREATE INDEX prompts_time ON prompts (time)",
    )

    def add(self, prompt: Prompt) -> None:
        self.database.run(
            "INSERT OR IGNORE INTO prompts (session, turn, time, text, repo) VALUES (?, ?, ?, ?, ?)", *prompt
        )

    def extend(self, session: str, turn: str, text: str) -> None:
        sql = "UPDATE prompts SET text = text || ? WHERE session = ? AND turn = ?"
        self.database.run(sql, f"\n\n{text}", session, turn)

    def of(self, session: str) -> list[Prompt]:
        """Oldest first."""
        return self._where("session = ?", session)

    def by_turn(self, session: str) -> dict[str, str]:
        return {prompt.turn: prompt.text for prompt in self.of(session)}

    def between(self, start: float, end: float) -> list[Prompt]:
        return self._where("time BETWEEN ? AND ?", start, end)

    def all(self) -> list[Prompt]:
        return self._where("1")

    def delete(self, session: str, turn: str) -> None:
        self.database.run("DELETE FROM prompts WHERE session = ? AND turn = ?", session, turn)

    def rename_repo(self, old: str, new: str) -> None:
        self.database.run("UPDATE prompts SET repo = ? WHERE repo = ?", new, old)

    def erase(self, purged: Purged) -> None:
        for session, turn, _, text, repo in self.all():
            if purged.covers([text], repo=repo, session=session, turn=turn):
                self.delete(session, turn)

    def _where(self, condition: str, *values: object) -> list[Prompt]:
        sql = f"SELECT session, turn, time, text, repo FROM prompts WHERE {condition} ORDER BY time, rowid"
        return [Prompt(*row) for row in self.database.run(sql, *values)]
