"""`gitmem status`."""

from collections import Counter
from typing import Any

import click

from gitmem import __version__
from gitmem.capture import spool, trouble
from gitmem.cli.console import Console, example, json_option, repo_option
from gitmem.index import model
from gitmem.store import journal
from gitmem.store.memories import Memories
from gitmem.text import age, count, one_line
from gitmem.worker import control

_SEARCH = {
    "ready": "keywords and meaning",
    "off": "keywords only (the `semantic` setting is off)",
    "no-extra": "keywords only (install the `semantic` extra to search by meaning)",
    "no-model": "keywords only (`gitmem index` downloads the model)",
}


@click.command(epilog=example("gitmem status --json"))
@repo_option
@json_option
@click.pass_obj
def status(console: Console, repo: str | None, as_json: bool) -> None:
    """Show what is stored, what waits and what is wrong."""
    store = console.memories(repo)
    facts = _facts(store)
    if as_json:
        return console.json(facts)
    types = ", ".join(f"{number:,} {type}" for type, number in facts["types"].items())
    capture, waiting = facts["lastCapture"], facts["waiting"]
    rows = {
        "store": facts["store"],
        "repo": facts["repo"] + " (excluded)" * store.excluded,
        "memories": f"{sum(facts['types'].values()):,} here{types and f' ({types})'}, {facts['memories']:,} in all",
        "teams": ", ".join(facts["teams"]),
        "search": _SEARCH[facts["semantic"]],
        "worker": f"running, pid {pid}" if (pid := facts["worker"]["pid"]) else "not running",
        "captured": f"{age(capture['time'])} from {capture['host']}" if capture else "nothing yet",
        "waiting": ", ".join(count(number, what[:-1]) for what, number in waiting.items() if number),
        "git": facts["gitBusy"],
    }
    for name, value in rows.items():
        if value:
            console.say(f"{console.style(f'{name:9}', dim=True)} {value}")
    problems = [f"{problem['path']}:{problem['line']}: {problem['cause']}" for problem in facts["problems"]]
    for line in facts["warnings"] + problems:
        console.say(console.style(f"! {one_line(line, 1000)}", fg="yellow"))


def _facts(store: Memories) -> dict[str, Any]:
    from gitmem.learn import extraction

    with store.one_look():
        queue = extraction.state(store)
        return {
            "version": __version__,
            "home": str(store.home.path),
            "store": str(store.personal.root),
            "repo": store.repo,
            "memories": sum(len(folder.index.cards) for folder in store.folders(everywhere=True)),
            "types": dict(Counter(card.type for card in store.cards()).most_common()),
            "teams": [store_dir.name for store_dir, _ in store.team_places()],
            "semantic": model.state(store.settings.model) if store.settings.semantic else "off",
            "worker": {"pid": control.pid(store.home)},
            "lastCapture": store.database.get("last-capture"),
            "waiting": {
                "commits": journal.waiting(store.runtime)[0],
                "captures": len(spool.waiting(store.home)),
                "extractions": queue.queued,
            },
            "gitBusy": store.personal.git.busy(),
            "warnings": [*trouble.urgent(store), *(f"Extraction failed: {failure}" for failure in queue.failures)],
            "problems": [problem._asdict() | {"path": str(problem.path)} for problem in store.problems()],
        }
