"""The options that narrow a search, a list or an export."""

import re
from datetime import UTC, datetime, timedelta
from typing import Any

import click

from gitmem.memory import markdown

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
