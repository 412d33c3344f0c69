"""Bringing memories in, and taking them out."""

from collections.abc import Sequence

import click

from gitmem import hosts
from gitmem.capture.notes.base import Form, Source, Tally
from gitmem.cli.console import Console, example, json_option, yes_option
from gitmem.errors import GitmemError
from gitmem.memory.model import GLOBAL
from gitmem.store import drafts
from gitmem.store.memories import Memories
from gitmem.text import count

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
    from gitmem.importers.run import import_lines
    from gitmem.importers.sources import Finder

    console.require_user("import memories")
    store, tally = console.memories(GLOBAL if everywhere else repo), Tally()
    finder, files = Finder(store, tally), [console.path(path) for path in paths if path != "-"]
    sources = [source for file in files for source in finder.under(file)] if paths else finder.on_machine()
    if dry_run:
        _show(console, sources, tally, as_json)
        return 0
    if files and not (sources or tally.excluded or tally.errors or tally.warnings):
        raise GitmemError(f"{paths[0]} holds no transcript and no Markdown; name a folder that does, or a file.")
    if not paths and sources:
        console.remark("\n".join(_listing(sources)))
        console.confirm("Import these?", yes)
    if "-" in paths:
        import_lines(store, console.stdin, "stdin", tally, lambda size: None)
    _import(console, store, sources, tally)
    _report(console, tally, as_json)
    return 1 if tally.errors else 0


def offer(store: Memories) -> None:
    """For the end of `install`, in a terminal."""
    from gitmem.importers.sources import Finder

    console: Console = click.get_current_context().obj
    tally = Tally()
    if console.agent or not (sources := Finder(store, tally).on_machine()):
        return
    console.remark("\n".join(["gitmem can start from what your agents have kept:", *_listing(sources)]))
    if not click.confirm("Import these now?", default=True, err=True):
        return console.remark("`gitmem import` does it later.")
    _import(console, store, sources, tally)
    _report(console, tally, as_json=False)


def _import(console: Console, store: Memories, sources: Sequence[Source], tally: Tally) -> None:
    from gitmem.importers.run import import_sources

    size = sum(source.size for source in sources)
    bar = click.progressbar(
        length=size,
        label="Importing",
        file=console.stderr,
        hidden=not (console.terminal[1] and size),
        update_min_steps=max(size // 500, 1),
    )
    with bar:
        import_sources(store, sources, tally, bar.update)


def _show(console: Console, sources: Sequence[Source], tally: Tally, as_json: bool) -> None:
    if as_json:
        rows = [s._asdict() | {"path": str(s.path), "project": s.project and str(s.project)} for s in sources]
        console.json(drafts.scrub(rows))
    else:
        console.say("\n".join(_listing(sources)) or "There is nothing to import.")
    _remark_on(console, tally)


def _listing(sources: Sequence[Source]) -> list[str]:
    groups: dict[tuple[str, Form], list[Source]] = {}
    for source in sources:
        groups.setdefault((source.host, source.form), []).append(source)
    lines = []
    for (host, form), group in groups.items():
        projects, size = {source.project for source in group} - {None}, sum(source.size for source in group)
        facts = [
            (f"{hosts.get(host).title if host in hosts.NAMES else host}: " if host else "") + count(len(group), form)
        ]
        facts += [f"{size / 1e6:,.1f} MB"] * (size > 1e5) + [f"from {count(len(projects), 'project')}"] * bool(projects)
        lines.append("  " + ", ".join(facts))
        lines += [f"    {source.path}" for source in group[:_MOST_REMARKS] if form is Form.RULES]
    return list(map(drafts.scrub, lines))


def _report(console: Console, tally: Tally, as_json: bool) -> None:
    _remark_on(console, tally)
    if as_json:
        return console.json(drafts.scrub(vars(tally) | {"repos": dict(+tally.repos)}))
    new = [f"{count(tally.sessions, 'session')} ({count(tally.turns, 'turn')})"] * bool(tally.sessions)
    new += [count(tally.added, "memory", "memories")] * bool(tally.added or not new)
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
    console.say(f"Imported {' and '.join(new)}{where}{rest and '; '}{rest}.")


def _remark_on(console: Console, tally: Tally) -> None:
    for remarks in (list(dict.fromkeys(tally.warnings)), tally.errors):
        for remark in remarks[:_MOST_REMARKS]:
            console.remark(drafts.scrub(remark))
        if more := len(remarks[_MOST_REMARKS:]):
            console.remark(f"…and {more:,} more; --json lists them all.")
