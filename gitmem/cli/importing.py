"""`gitmem import`."""

from collections.abc import Sequence

import click

from gitmem.api import Store
from gitmem.api.imports import Form, Source, Tally
from gitmem.cli import distill
from gitmem.cli.console import Console, example, json_option, yes_option
from gitmem.errors import GitmemError
from gitmem.memory.model import GLOBAL
from gitmem.redact import redact
from gitmem.text import clean, count

_MOST_NAMED = 3
_MOST_REMARKS = 20


@click.command(
    "import", epilog=example("gitmem import", "gitmem import ~/vault --global", "gitmem import memories.jsonl")
)
@click.argument("paths", metavar="[PATH]...", nargs=-1)
@click.option("--repo", metavar="NAME", help="Put everything in this repo, wherever it came from.")
@click.option("--global", "everywhere", is_flag=True, help="Put everything in _global, for every project.")
@click.option("--dry-run", is_flag=True, help="List what would be read, and import nothing.")
@yes_option
@json_option
@click.pass_obj
def import_(
    console: Console, paths: Sequence[str], repo: str | None, everywhere: bool, dry_run: bool, yes: bool, as_json: bool
) -> int:
    """Import transcripts, rules files, notes or JSON Lines.

    With no PATH, list what the agent hosts on this machine have kept, and ask. With `-`, read JSON Lines from stdin.
    Sources are never changed, and a second import adds only what is new.
    """
    console.require_user("import memories")
    store, tally = console.store(GLOBAL if everywhere else repo), Tally()
    files = [console.path(path) for path in paths if path != "-"]
    sources = store.imports.find(tally, files if paths else None)
    if dry_run:
        if as_json:
            console.json([source.as_json() for source in sources])
        else:
            console.say(_listing(store, sources) or "There is nothing to import.")
        _remark_on(console, tally)
        return 0
    if files and not (sources or tally.excluded or tally.errors or tally.warnings):
        _remark_on(console, tally)
        raise GitmemError(f"{paths[0]} holds no transcript and no Markdown; name a folder that does, or a file.")
    if not (paths or sources):
        console.remark("The agent hosts on this machine have kept nothing new; for other files, name a PATH.")
    elif not paths:
        console.remark(_listing(store, sources))
        console.confirm("Import these?", yes)
    if "-" in paths:
        store.imports.read_lines(tally, console.stdin, "stdin")
    _import(console, store, sources, tally, as_json)
    return 1 if tally.errors else 0


def offer(console: Console) -> None:
    """For the end of `install`, in a terminal."""
    store, tally = console.store(), Tally()
    if console.agent or not (sources := store.imports.find(tally)):
        return
    console.remark(f"gitmem can start from what your agents have kept:\n{_listing(store, sources)}")
    if not click.confirm("Import these now?", default=True, err=True):
        return console.remark("`gitmem import` does it later.")
    _import(console, store, sources, tally, as_json=False)


def _import(console: Console, store: Store, sources: Sequence[Source], tally: Tally, as_json: bool) -> None:
    size = sum(source.size for source in sources)
    bar = click.progressbar(
        length=size,
        label="Importing",
        file=console.stderr,
        hidden=not (console.terminal[1] and size),
        update_min_steps=max(size // 500, 1),
    )
    with bar:
        store.imports.run(tally, sources, bar.update)
    _remark_on(console, tally)
    if as_json:
        return console.json(tally.as_json())
    console.say(_summary(tally))
    if tally.turns:
        distill.offer(console, store)


def _listing(store: Store, sources: Sequence[Source]) -> str:
    titles = {host.name: host.title for host in store.hosts.known()}
    groups: dict[tuple[str, Form], list[Source]] = {}
    for source in sources:
        groups.setdefault((source.host, source.form), []).append(source)
    lines = []
    for (host, form), group in groups.items():
        projects, size = {source.project for source in group} - {None}, sum(source.size for source in group)
        line = f"{titles.get(host, host)}: {count(len(group), form)}" if host else count(len(group), form)
        line += f", {size / 1e6:,.1f} MB" if size > 1e5 else ""
        line += f", from {count(len(projects), 'project')}" if projects else ""
        lines.append(f"  {line}")
        lines += [f"    {source.path}" for source in group[:_MOST_REMARKS] if form is Form.RULES]
    return redact(clean("\n".join(lines)))


def _summary(tally: Tally) -> str:
    new = [f"{count(tally.sessions, 'session')} ({count(tally.turns, 'turn')})"] if tally.sessions else []
    if tally.added or not new:
        new.append(count(tally.added, "memory", "memories"))
    repos = list(+tally.repos)
    where = f" into {', '.join(repos) if len(repos) <= 3 else count(len(repos), 'repo')}" if repos else ""
    others = {
        "updated": tally.updated,
        "removed with their section": tally.removed,
        "here already": tally.known,
        "kept as edited here": tally.edited,
        "forgotten earlier": tally.forgotten,
        "of excluded projects": tally.excluded,
        f"damaged {'row' if tally.damaged == 1 else 'rows'} skipped": tally.damaged,
        "not imported": len(tally.errors),
    }
    rest = ", ".join(f"{number:,} {what}" for what, number in others.items() if number)
    return f"Imported {' and '.join(new)}{where}{rest and '; '}{rest}."


def _remark_on(console: Console, tally: Tally) -> None:
    passed_over = [
        f"Passed over, {reason}: {', '.join(names[:_MOST_NAMED])}"
        + (f" and {len(names) - _MOST_NAMED:,} more" if names[_MOST_NAMED:] else "")
        for reason, names in tally.passed_over.items()
    ]
    for remarks in (passed_over, list(dict.fromkeys(tally.warnings)), tally.errors):
        for remark in remarks[:_MOST_REMARKS]:
            console.remark(redact(clean(remark)))
        if more := len(remarks[_MOST_REMARKS:]):
            console.remark(f"…and {more:,} more; --json lists them all.")
