"""One run of a command: the caller's folder, environment and streams. In the worker they are not the process's own."""

import json
import os
import sqlite3
import traceback
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TextIO

import click

from gitmem import files
from gitmem.errors import GitmemError, Refused
from gitmem.home import Home, expand
from gitmem.text import clean
from gitmem.worker import callers

if TYPE_CHECKING:
    from gitmem.api import Store
    from gitmem.worker.chores import Chores

_USE_MCP = "From inside a sandbox, use gitmem's MCP tools, such as memory_remember, which run outside it."


class LeaveWorker(BaseException):
    """Not an error, so nothing on the way up may catch it as one."""


@dataclass
class Console:
    env: Mapping[str, str]
    cwd: Path | None
    stdin: BinaryIO
    stdout: TextIO
    stderr: TextIO
    terminal: tuple[bool, bool, int]
    request: str = ""
    chores: "Chores | None" = None  # outside the worker, made when a command first needs the store
    in_worker: bool = False
    _has_caught_up: bool = False

    @property
    def home(self) -> Home:
        return Home.of(self.env)

    @property
    def agent(self) -> str | None:
        """The host whose agent is calling, if any."""
        return callers.agent_of(self.env)

    @property
    def width(self) -> int:
        return self.terminal[2] or 120

    @property
    def interactive(self) -> bool:
        return self.terminal[1] and self.stdin.isatty()

    def run(self, command: click.Command, args: list[str]) -> int:
        """The one place where an error becomes a sentence and an exit code."""
        try:
            return command.main(args, "gitmem", obj=self, standalone_mode=False) or 0
        except click.ClickException as error:
            error.show(self.stderr)
            return error.exit_code
        except click.Abort:
            return 130
        except (GitmemError, OSError, sqlite3.Error) as error:
            self.remark(f"gitmem: {self.explain(error, offer_mcp=bool(self.agent))}")
        except Exception as error:
            self.home.log(traceback.format_exc())
            self.remark(f"gitmem: unexpected {type(error).__name__}; please report it with {self.home.log_file}.")
            return 3
        return 1

    def store(self, repo: str | None = None, *, catch_up: bool = True) -> "Store":
        """Without a worker, this is also when spooled captures and hand edits are taken in."""
        from gitmem.api import Caller, Store  # Late: `--help`, `config` and `mcp` need none of its libraries.

        chores, caller = self._chores(), Caller(self.env, self.cwd, repo or "", "cli", request=self.request)
        if host := self.agent:
            marker, session = callers.agent_marker(self.env), callers.session(host, self.env)
            caller = caller._replace(agent=True, agent_marker=marker, source=host, session=session)
        store = Store.on(chores.runtime, caller)
        if store.settings.problem:
            self.remark(store.settings.problem)
        if catch_up and not self.in_worker and not self._has_caught_up and not callers.is_gate(self.env):
            self._has_caught_up = True
            chores.catch_up()
        return store

    def catch_up(self) -> None:
        """Wait until the spool is recorded, hand edits are committed and renamed files are followed."""
        if not callers.is_gate(self.env):
            self._has_caught_up = True
            self._chores().catch_up_fully()

    def leave_worker(self) -> None:
        """Start the command again in the caller's own process, if it is not there. Call it before any change."""
        if self.in_worker:
            raise LeaveWorker

    def _chores(self) -> "Chores":
        if not self.chores:
            from gitmem.worker.chores import Chores  # Late, as above.

            self.chores = Chores.alone(self.env, self.cwd)
        self.chores.folder = self.cwd  # An MCP server's calls come from several.
        return self.chores

    def require_user(self, action: str) -> None:
        if marker := callers.agent_marker(self.env):
            raise Refused.for_agents(action, marker)

    def explain(self, error: Exception, *, offer_mcp: bool) -> str:
        """An expected failure's cause and cure."""
        if isinstance(error, OSError):
            cause, is_forbidden = files.explain(error), files.is_forbidden(error)
        elif isinstance(error, sqlite3.Error):
            is_forbidden = getattr(error, "sqlite_errorname", "").startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN"))
            cause = f"{self.home.local / 'state.db'}: {error}; run `gitmem doctor`."
        else:
            return clean(str(error))
        return clean(f"{cause} {_USE_MCP}" if is_forbidden and offer_mcp else cause)

    def path(self, text: str) -> Path:
        return Path(os.path.normpath((self.cwd or Path("/")) / expand(text, self.env)))

    def say(self, text: str = "") -> None:
        """A result."""
        self.stdout.write(text + "\n")

    def remark(self, text: str) -> None:
        with suppress(OSError):  # Its reader may have gone.
            self.stdout.flush()  # Or, in a pipe, the remark would come before the results that it follows.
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
    from gitmem.api import Store  # Late, as above.

    with Store() as store:
        return [card.id for card in store.cards() if card.id.startswith(typed)][:200]


repo_option = click.option("--repo", metavar="NAME", help="Use this repo instead of the current project's.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask.")
id_argument = click.argument("ref", metavar="ID", shell_complete=complete_id)
optional_id_argument = click.argument("ref", metavar="[ID]", required=False, shell_complete=complete_id)
