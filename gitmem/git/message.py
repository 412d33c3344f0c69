"""Commit messages: a subject a person would write, the reason, and trailers that say who wrote it."""

import re
from typing import NamedTuple

from gitmem.text import clean, one_line

# How the subjects of a share's two commits begin: the team's, and the personal store's.
SHARE, MOVE_TO_TEAM = "Share: ", "Move to the team: "

# What git would take for a trailer, for the end of the message or for a comment. One more space disarms each.
_LOADED = r" *(?:[\w-]+[ \t]*:|---|#)"
_TRAILER = re.compile(r"(Source|Session|Machine): (.*)")


def machine_id(machine: str) -> str:
    """The part that stays the same when the machine is renamed."""
    return machine.rpartition(" (")[2].removesuffix(")")


class Message(NamedTuple):
    subject: str
    body: str = ""
    source: str = ""
    session: str = ""
    machine: str = ""  # such as `laptop (k3f9x2ab)`; older commits have only the id

    @property
    def machine_name(self) -> str:
        return self.machine.rpartition(" (")[0]

    def text(self) -> str:
        body = re.sub(f"^(?={_LOADED})", " ", clean(self.body).strip(), flags=re.MULTILINE)
        values = {"Source": self.source, "Session": self.session, "Machine": self.machine}
        trailers = "\n".join(f"{key}: {line}" for key, value in values.items() if (line := one_line(value, 200)))
        return "\n\n".join(filter(None, (one_line(self.subject, 200) or "Update memories", body, trailers))) + "\n"

    @classmethod
    def parse(cls, text: str) -> "Message":
        """Any commit's message, whoever wrote it, made safe to print."""
        subject, _, rest = clean(text).strip().partition("\n")
        body, _, last = rest.rpartition("\n\n")
        matches = [_TRAILER.fullmatch(line) for line in last.strip("\n").split("\n")]
        trailers = {match[1].lower(): match[2] for match in matches if match} if all(matches) else {}
        body = re.sub(f"^ (?={_LOADED})", "", body if trailers else rest, flags=re.MULTILINE)
        return cls(subject, body.strip("\n"), **trailers)
