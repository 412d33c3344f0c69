"""Commands that read history, go back in it, or take a memory out of it."""

from collections.abc import Iterable
from typing import Any

import click

from gitmem.cli import display, sync
from gitmem.cli.console import Console, example, json_option, optional_id_argument, repo_option, yes_option
from gitmem.errors import NotFound
from gitmem.git.tombstones import Tombstones
from gitmem.history import diffs, revisions
from gitmem.history import purge as purging
from gitmem.history import undo as undoing
from gitmem.memory.model import PERSONAL, SECRET, id_of
from gitmem.recall import injections
from gitmem.redact import redact
from gitmem.store.memories import Memories
from gitmem.store.store_dir import StoreDir
from gitmem.sync import remote
from gitmem.text import age, count, one_line, timestamp

_FILES_SHOWN = 5
_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_session_option = click.option("--session", default="", metavar="ID", help="Only this agent session's changes.")
_all_option = click.option("--all", "everywhere", is_flag=True, help="In every repo.")


@click.command(epilog=example("gitmem log", "gitmem log use-pnpm --patch"))
@optional_id_argument
@click.option("--limit", "-n", type=click.IntRange(1), default=20, help="At most this many changes.  [default: 20]")
@click.option("--patch", "-p", is_flag=True, help="Show how the text changed.")
@click.option("--injected", is_flag=True, help="Show what agents were told instead, and why.")
@_session_option
@_all_option
@repo_option
@json_option
@click.pass_obj
def log(console: Console, /, ref: str, patch: bool, injected: bool, repo: str, as_json: bool, **filters: Any) -> None:
    """Show who or what changed memories, when and why."""
    if injected and (ref or patch):
        raise click.UsageError("--injected takes no ID and no --patch.")
    if injected:
        return _show_injections(console, console.memories(repo), as_json, **filters)
    entries = revisions.entries(console.memories(repo), ref or "", **filters)
    if as_json:
        return console.json([entry.as_json() for entry in entries])
    for entry in entries:
        _show_entry(console, entry)
        if patch:
            _show_patches(console, diffs.of_files(entry.store_dir, entry.change.files))
            console.say()
    if not entries:
        console.remark("No changes found.")


@click.command(epilog=example("gitmem diff use-pnpm", "gitmem diff --from HEAD~5"))
@optional_id_argument
@click.option("--from", "old", metavar="REV", help="Compare with this revision.  [default: the one before --to]")
@click.option("--to", "new", metavar="REV", help="Compare up to this revision.  [default: HEAD]")
@_session_option
@_all_option
@repo_option
@json_option
@click.pass_obj
def diff(
    console: Console, ref: str | None, old: str, new: str, session: str, everywhere: bool, repo: str, as_json: bool
) -> None:
    """Show the latest change, a session's, or those between revisions."""
    store = console.memories(repo)
    if session and (old or new):
        raise click.UsageError("Give --session or revisions, not both.")
    if (
        ref
        and not (old or session)
        and any(revisions.commit_named(store_dir, ref) for store_dir in store.versioned_dirs())
    ):
        ref, old = "", ref  # as in `git diff HEAD~3`
    if old or new:
        found = list(diffs.between(store, ref or "", old or f"{new}~1", new or "HEAD", everywhere=everywhere))
    else:
        found = list(diffs.latest(store, ref or "", session=session, everywhere=everywhere))
    if as_json:
        return console.json([difference._asdict() for difference in found])
    _show_patches(console, found)
    if not found:
        console.remark("No changes found.")


@click.command(epilog=example("gitmem undo", "gitmem undo --session 7682c5dd"))
@click.option("--session", metavar="ID", help="Take back everything that this agent session changed.")
@json_option
@click.pass_obj
def undo(console: Console, session: str | None, as_json: bool) -> None:
    """Take back this machine's last change, as a new commit."""
    store = console.memories()
    undone = undoing.last_change(store) if session is None else undoing.session(store, session)
    ids = {"restored": [memory.id for memory in undone.restored], "removed": [memory.id for memory in undone.removed]}
    if as_json:
        console.json({"undone": undone.what, **ids, "skipped": list(map(id_of, undone.skipped))})
    for verb in () if as_json else ids:
        for id in ids[verb]:
            console.say(f"{verb:8}  {one_line(id, 200)}")
    for path in undone.skipped:
        console.remark(f"Skipped {one_line(path, 300)}, which has changed since.")
    for team in sorted({memory.store for memory in undone.restored + undone.removed} - {PERSONAL}):
        console.remark(f"The team store {team!r} gets this at the next sync; its history keeps the earlier text.")
    done = undone.restored or undone.removed
    console.remark(f"{'Undone' if done else 'Nothing was undone'}: {_safe(undone.what)}")
    display.report_waiting(console, store)


@click.command(epilog=example("gitmem purge vault-code-k3f9x2 --remote"))
@optional_id_argument
@click.option("--remote", "remotely", is_flag=True, help="Rewrite the remote too. With no ID: for earlier purges.")
@repo_option
@yes_option
@click.pass_obj
def purge(console: Console, ref: str | None, remotely: bool, repo: str, yes: bool) -> None:
    """Remove a memory's text from all history, for good."""
    store = console.memories(repo)
    store.require_user("purge memories")
    if not ref and not remotely:
        raise click.UsageError("Missing argument 'ID'.")
    buried = {
        store_dir: found for store_dir in store.versioned_dirs() if (found := Tombstones.on_disk(store_dir.root)).lines
    }
    if ref and not (remotely and any(found.holds("name", id_of(ref)) for found in buried.values())):
        store_dirs = [_purge_here(console, store, ref, remotely, yes)]
    elif store_dirs := list(buried):
        console.confirm("Rewrite the remote's history without what was purged here?", yes)
    else:
        raise NotFound("Nothing has been purged here; give the memory's ID.")
    for store_dir in store_dirs if remotely else ():
        sync.tell(console, remote.rewrite(store, store_dir, interactive=console.interactive))


def _purge_here(console: Console, store: Memories, ref: str, remotely: bool, yes: bool) -> StoreDir:
    target = purging.find(store, ref)
    where = "this machine's history" + " and the remote's" * remotely
    console.confirm(f"Erase {one_line(target.memory.id, 200)} from {where}? This cannot be undone.", yes)
    purged = purging.purge(store, target)
    changed = f"{count(purged.commits, 'commit')} rewritten, {count(purged.turns, 'session turn')} emptied"
    console.say(f"Purged {one_line(target.memory.id, 200)}: {changed}.")
    for sentence in purged.unreached:
        console.remark(one_line(sentence, 600))
    if purged.on_remote and not remotely:
        console.remark("The remote still has it, and sync stops until you run `gitmem purge --remote`.")
    return store.personal if target.store_dir.name == SECRET else target.store_dir


def _show_injections(console: Console, store: Memories, as_json: bool, **filters: Any) -> None:
    if filters["everywhere"] or filters["session"]:
        store.require_user("read what other projects or sessions were told")
    told = injections.history(store, **filters)
    if as_json:
        return console.json([each._asdict() | {"time": timestamp(each.time)} for each in told])
    for each in told:
        facts = one_line(f"{age(each.time)} · session {each.session} · {each.why}", 300)
        console.say(f"{console.style(one_line(each.id, 200), fg='cyan')}  {console.style(facts, dim=True)}")
    if not told:
        console.remark("Nothing has been injected.")


def _show_entry(console: Console, entry: revisions.Entry) -> None:
    change, message = entry.change, entry.change.message
    team = f"team {entry.store_dir.name}" * (entry.store_dir.name != PERSONAL)
    session = message.session and f"session {message.session[:13]}"
    facts = " · ".join(filter(None, (age(change.time), change.author, message.source or "git", session, team)))
    console.say(f"{console.style(change.commit[:8], fg='yellow')}  {_safe(message.subject)}")
    lines = [console.style(_safe(facts), dim=True), _safe(message.body), *sync.file_lines(change.files, _FILES_SHOWN)]
    console.say("\n".join(f"          {line}" for line in lines if line))


def _show_patches(console: Console, differences: Iterable[diffs.Difference]) -> None:
    for difference in differences:
        for line in difference.patch.split("\n"):
            console.say(console.style(line, fg=_COLOURS[line[0]]) if line[:1] in _COLOURS else line)


def _safe(text: str) -> str:
    return one_line(redact(text), 300)
