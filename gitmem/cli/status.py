"""`gitmem status`."""

from collections import Counter
from statistics import median_high
from typing import Any

import click

from gitmem import __version__
from gitmem.api import Store
from gitmem.cli.console import Console, example, json_option, repo_option
from gitmem.text import age, count, one_line
from gitmem.worker import control

_SEARCH = {
    "ready": "keywords and meaning",
    "off": "keywords only (the `semantic` setting is off)",
    "no-extra": "keywords only (`gitmem doctor` says why)",
    "no-model": "keywords only (`gitmem index` downloads the model)",
}
_MOST_NAMED = 3


@click.command(epilog=example("gitmem status --json"))
@repo_option
@json_option
@click.pass_obj
def status(console: Console, repo: str | None, as_json: bool) -> None:
    """Show what is stored, what it is used for, and what is wrong."""
    store = console.store(repo)
    with store.one_look():
        facts = _facts(store)
    if as_json:
        return console.json(facts)
    capture, waiting = facts["lastCapture"], facts["waiting"]
    rows = [
        ("store", facts["store"]),
        ("repo", f"{facts['repo']} (excluded)" if store.excluded else facts["repo"]),
        ("memories", _sizes(Counter(facts["types"]), facts["memories"])),
        ("teams", ", ".join(facts["teams"])),
        ("search", _SEARCH[facts["semantic"]]),
        ("worker", f"running, pid {pid}" if (pid := facts["worker"]["pid"]) else "not running"),
        ("captured", f"{age(capture['time'])} from {capture['host']}" if capture else "nothing yet"),
        ("waiting", ", ".join(count(number, what.removesuffix("s")) for what, number in waiting.items() if number)),
        ("git", facts["gitBusy"]),
        *_usage_rows(facts["usage"]),
    ]
    for name, value in rows:
        if value:
            console.say(f"{console.style(f'{name:9}', dim=True)} {value}")
    problems = [f"{problem['path']}:{problem['line']}: {problem['cause']}" for problem in facts["problems"]]
    for line in facts["warnings"] + problems:
        console.say(console.style(f"! {one_line(line, 1000)}", fg="yellow"))


def _facts(store: Store) -> dict[str, Any]:
    queue, capture = store.learning.state(), store.sessions.last_capture()
    failures = [f"Extraction failed: {failure}" for failure in queue.failures]
    return {
        "version": __version__,
        "home": str(store.home.path),
        "store": str(store.files.path()),
        "repo": store.repo,
        "memories": store.health.total(),
        "types": dict(Counter(card.type for card in store.cards()).most_common()),
        "teams": store.teams.of_repo(),
        "semantic": store.indexing.model_state(),
        "worker": {"pid": control.pid(store.home)},
        "lastCapture": capture._asdict() if capture else None,
        "waiting": {
            "commits": store.waiting().writes,
            "captures": store.sessions.waiting(),
            "extractions": queue.queued,
        },
        "gitBusy": store.health.git_busy(),
        "usage": _usage(store),
        "warnings": [*store.sessions.trouble(), *store.teams.notices(), *failures],
        "problems": [problem._asdict() | {"path": str(problem.path)} for problem in store.problems()],
    }


def _sizes(types: Counter[str], total: int) -> str:
    """Session records are counted apart, since `list` leaves them out."""
    records = types.pop("session", 0)
    kinds = ", ".join(f"{number:,} {type}" for type, number in types.items())
    here = f"{types.total():,} here ({kinds})" if types else "0 here"
    here += f" and {count(records, 'session record')}" if records else ""
    return f"{here}, {total:,} in all"


def _usage(store: Store) -> dict[str, Any]:
    usage, costs = store.recall.usage(), [cost.chars for cost in store.recall.costs().values()]
    cards = sorted((card for card in store.cards() if card.id in usage), key=lambda card: -usage[card.id].given)
    return {
        "sessions": len(costs),
        "characters": {"median": median_high(costs or [0]), "most": max(costs, default=0)},
        "memories": [
            {"id": card.id, "title": card.title, "given": usage[card.id].given, "repeated": usage[card.id].repeated}
            for card in cards
        ],
        "unused": len(store.recall.unused()),
    }


def _usage_rows(usage: dict[str, Any]) -> list[tuple[str, str]]:
    if not usage["sessions"]:
        return []
    cost = "a typical one was told {median:,} characters, the costliest {most:,}".format(**usage["characters"])
    rows = [("sessions", f"{usage['sessions']:,} in 90 days; {cost}")]
    headings = {"given": "most often:", "repeated": "by you, though the agent had it; `gitmem review` offers a cure:"}
    for key, heading in headings.items():
        if most := sorted((each for each in usage["memories"] if each[key]), key=lambda each: -each[key]):
            rows.append((key, heading))
            rows += [
                ("", f"{count(each[key], 'time'):>9}  {one_line(each['title'], 80)}") for each in most[:_MOST_NAMED]
            ]
    if usage["unused"]:
        rows.append(("unused", f"{usage['unused']:,} that nothing has called for lately; see `gitmem list --unused`"))
    return rows
