"""One run of a command: the caller's folder, environment and streams. In the worker they are not the process's own."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TextIO

import click

from gitmem import hosts
from gitmem.errors import GitmemError, Refused
from gitmem.home import Home, expand

if TYPE_CHECKING:
    from gitmem.api import Store
    from gitmem.store.memories import Memories
    from gitmem.store.runtime import Runtime

_SESSION_VARIABLES = ("CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID", "GEMINI_SESSION_ID")


@dataclass
class Console:
    env: Mapping[str, str]
    cwd: Path | None
    stdin: BinaryIO
    stdout: TextIO
    stderr: TextIO
    terminal: tuple[bool, bool, int]
    runtime: "Runtime | None" = None
    request: str = ""

    @property
    def home(self) -> Home:
        return Home.of(self.env)

    @property
    def agent(self) -> str | None:
        return hosts.agent_of(self.env)

    @property
    def width(self) -> int:
        return self.terminal[2] or 120

    @property
    def interactive(self) -> bool:
        return self.terminal[1] and self.stdin.isatty()

    def store(self, repo: str | None = None, *, catch_up: bool = True) -> "Store":
        from gitmem.api import Store

        memories = self.memories(repo, catch_up=catch_up)
        return Store.on(memories.runtime, memories.caller)

    def memories(self, repo: str | None = None, *, catch_up: bool = True) -> "Memories":
        """Without a worker, this is also when spooled captures and hand edits are taken in."""
        from gitmem.store.access import Caller
        from gitmem.store.memories import Memories
        from gitmem.store.runtime import Runtime
        from gitmem.worker import chores

        first = self.runtime is None
        self.runtime = self.runtime or Runtime(self.home)
        session = next(filter(None, map(self.env.get, _SESSION_VARIABLES)), "") if self.agent else ""
        caller = Caller(self.env, self.cwd, repo or "", self.agent or "cli", session, bool(self.agent), 0, self.request)
        store = Memories(self.runtime, caller)
        if store.settings.problem:
            self.remark(store.settings.problem)
        if first and catch_up:
            chores.catch_up(store)
        elif catch_up:
            chores.finish_merges(store)
        return store

    def require_user(self, action: str) -> None:
        if self.agent:
            raise Refused.for_agents(action)

    def path(self, text: str) -> Path:
        return Path(os.path.normpath((self.cwd or Path("/")) / expand(text, self.env)))

    def say(self, text: str = "") -> None:
        """A result."""
        self.stdout.write(text + "\n")

    def remark(self, text: str) -> None:
        self.stderr.write(text + "\n")

    def json(self, value: Any) -> None:
        self.say(json.dumps(value, ensure_ascii=False, indent=2 if self.terminal[0] else None))

    def style(self, text: str, **styles: Any) -> str:
        return click.style(text, **styles) if self.has_colour else text

    @property
    def has_colour(self) -> bool:
        return self.terminal[0] and not self.env.get("NO_COLOR") and self.env.get("TERM") != "dumb"

    def confirm(self, question: str, yes: bool) -> None:
        if not yes and not self.interactive:
            raise GitmemError("This needs your confirmation; run it in a terminal, or add --yes.")
        if not yes:
            click.confirm(question, abort=True, err=True)


def example(*lines: str) -> str:
    """For a command's `epilog`."""
    return "\b\nExample:\n" + "\n".join(f"  {line}" for line in lines)


def complete_id(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    from gitmem.api import Store

    with Store() as store:
        return [card.id for card in store.cards() if card.id.startswith(typed)][:200]


repo_option = click.option("--repo", metavar="NAME", help="Use this repo instead of the current project's.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask.")
id_argument = click.argument("ref", metavar="ID", shell_complete=complete_id)
optional_id_argument = click.argument("ref", metavar="[ID]", required=False, shell_complete=complete_id)
