"""Options and arguments that several commands share."""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar

import click

from gitmem.cli.console import Console, complete_id
from gitmem.errors import GitmemError
from gitmem.memory import markdown
from gitmem.memory.model import TYPES

Command = TypeVar("Command", bound=Callable[..., Any])
MAX_INPUT_BYTES = 16 * 1024 * 1024
_DAYS = {"h": 1 / 24, "d": 1, "w": 7, "mo": 30, "y": 365}


def _since(context: click.Context, parameter: click.Parameter, value: str | None) -> datetime | None:
    if span := re.fullmatch(r"(\d{1,3}) ?(h|d|w|mo|y)[a-z]*", value or ""):
        return datetime.now(UTC) - timedelta(days=int(span[1]) * _DAYS[span[2]])
    try:
        return markdown.parse_time(value, "since") if value else None
    except markdown.BadValue:
        raise click.BadParameter("give a date such as 2027-01-02, or a span such as 12h, 7d, 2w or 3mo.") from None


def _types(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...]:
    """As typed, for a folder made by hand, and as `remember` spells it."""
    return tuple(dict.fromkeys([*values, *map(str.lower, values)]))


def filter_options(command: Any) -> Any:
    """Those that narrow a search, a list or an export."""
    for option in (
        click.option("--session", default="", metavar="ID", help="Only from this agent session."),
        click.option("--all", "everywhere", is_flag=True, help="In every repo."),
        click.option("--since", callback=_since, metavar="WHEN", help="A date, or a span such as 7d."),
        click.option("--tag", "tags", multiple=True, metavar="TAG", help="Only with this tag. May be repeated."),
        click.option(
            "--type", "types", multiple=True, callback=_types, metavar="TYPE", help="Only this type. May be repeated."
        ),
    ):
        command = option(command)
    return command


def type_option(purpose: str) -> Callable[[Command], Command]:
    return click.option(
        "--type",
        metavar="TYPE",
        help=f"{purpose}: {', '.join(TYPES[:-1])}, or any name.",
        shell_complete=lambda context, parameter, typed: [name for name in TYPES if name.startswith(typed)],
    )


def split_tags(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> list[str]:
    return [tag for value in values for piece in value.split(",") if (tag := piece.strip().lstrip("# "))]


def files_of(console: Console, paths: Sequence[str]) -> list[str]:
    """From the caller's folder. A folder ends in a slash, by which it is known on machines that lack it."""
    return [
        f"{console.path(path)}/" if path.endswith("/") or console.path(path).is_dir() else str(console.path(path))
        for path in paths
    ]


ids_argument = click.argument("refs", metavar="ID...", nargs=-1, shell_complete=complete_id)


def ids_of(console: Console, refs: Sequence[str]) -> list[str]:
    """`-` stands for the lines of stdin, as `list --ids` prints them."""
    if not refs:
        raise click.UsageError("Missing argument 'ID'.")
    ids = [ref for ref in refs if ref != "-"]
    if "-" in refs:
        ids += filter(None, (line.strip() for line in text_of_stdin(console).splitlines()))
    if not ids:
        raise GitmemError("The input held no ids, so nothing was changed.")
    return ids


def text_of_stdin(console: Console) -> str:
    data = console.stdin.read(MAX_INPUT_BYTES + 1)
    if len(data) > MAX_INPUT_BYTES:
        raise GitmemError(f"The input is larger than {MAX_INPUT_BYTES >> 20} MB; split it.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise GitmemError("The input is not UTF-8 text; convert it and try again.") from None
