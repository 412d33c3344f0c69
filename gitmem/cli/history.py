"""Commands that read history, go back in it, or take a memory out of it."""

from collections.abc import Sequence
from typing import Any

import click

from gitmem.api import Store
from gitmem.api.history import Plan, Revision, Undone
from gitmem.cli import display, sync
from gitmem.cli.console import Console, example, json_option, optional_id_argument, repo_option, yes_option
from gitmem.errors import NotFound
from gitmem.memory.model import PERSONAL
from gitmem.redact import redact
from gitmem.text import age, count, one_line, timestamp

_FILES_SHOWN = 5
_session_option = click.option("--session", default="", metavar="ID", help="Only this agent session's changes.")
_all_option = click.option("--all", "everywhere", is_flag=True, help="In every repo.")


@click.command(epilog=example("gitmem log", "gitmem log use-pnpm --patch"))
@optional_id_argument
@click.option("--limit", "-n", type=click.IntRange(1), default=20, help="At most this many changes.  [default: 20]")
@click.option("--patch", "-p", is_flag=True, help="Show how the text changed, or the text that was injected.")
@click.option("--sessions", is_flag=True, help="Show the changes to session records too.")
@click.option("--injected", is_flag=True, help="Show what agents were told instead, and why.")
@_session_option
@_all_option
@repo_option
@json_option
@click.pass_obj
def log(
    console: Console, /, ref: str, patch: bool, sessions: bool, injected: bool, repo: str, as_json: bool, **filters: Any
) -> None:
    """Show who or what changed memories, when and why."""
    store = console.store(repo)
    if injected and ref:
        raise click.UsageError("--injected takes no ID.")
    if injected:
        return _show_injections(console, store, patch, as_json, **filters)
    revisions = store.history.log(ref or "", sessions=sessions, **filters)
    if as_json:
        return console.json([revision.as_json() for revision in revisions])
    for revision in revisions:
        _show_revision(console, revision)
        if patch:
            for difference in store.history.patch(revision):
                sync.show_patch(console, difference.patch)
            console.say()
    if not revisions:
        hint = "" if sessions or ref or filters["session"] else " Add --sessions for session records."
        console.remark(f"No changes found.{hint}")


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
    history = console.store(repo).history
    if session and (old or new):
        raise click.UsageError("Give --session or revisions, not both.")
    if ref and not (old or session) and history.is_revision(ref):
        ref, old = "", ref  # as in `git diff HEAD~3`
    found = history.diff(ref or "", old=old, new=new, session=session, everywhere=everywhere)
    if as_json:
        return console.json([difference._asdict() for difference in found])
    for difference in found:
        sync.show_patch(console, difference.patch)
    if not found:
        console.remark("No changes found.")


@click.command(epilog=example("gitmem undo", "gitmem undo 4be1c0de", "gitmem undo --session 7682c5dd"))
@click.argument("commit", metavar="[COMMIT]", default="")
@click.option("--session", metavar="ID", help="Take back everything that this agent session changed.")
@json_option
@click.pass_obj
def undo(console: Console, commit: str, session: str | None, as_json: bool) -> None:
    """Take back this machine's last change, or a commit, as a new commit."""
    if commit and session is not None:
        raise click.UsageError("Give a commit or --session, not both.")
    store = console.store()
    undone = store.history.undo(commit) if session is None else store.history.undo_session(session)
    if as_json:
        ids = {name: [each.id for each in getattr(undone, name)] for name in ("restored", "removed", "skipped")}
        console.json({"undone": undone.what, **ids})
    else:
        for verb, memories in (("restored", undone.restored), ("removed", undone.removed)):
            for memory in memories:
                where = "" if memory.store == PERSONAL else f"  (team {memory.store})"
                console.say(f"{verb:8}  {one_line(memory.id, 200)}{where}")
    _explain_undo(console, undone)
    display.report_waiting(console, store)


@click.command(epilog=example("gitmem purge vault-code-k3f9x2 --remote"))
@optional_id_argument
@click.option("--remote", "remotely", is_flag=True, help="Rewrite the remote too. With no ID: for earlier purges.")
@repo_option
@yes_option
@click.pass_obj
def purge(console: Console, ref: str | None, remotely: bool, repo: str, yes: bool) -> None:
    """Remove a memory's text from all history, for good."""
    console.require_user("purge memories")
    if not ref and not remotely:
        raise click.UsageError("Missing argument 'ID'.")
    store = console.store(repo)
    names = set(store.history.purged_stores(ref or "")) if remotely else set()
    try:
        plans = store.history.plan_purge(ref, fetch=remotely, interactive=console.interactive) if ref else []
    except NotFound:
        if not names:
            raise
        plans = []
    if plans:
        _purge_here(console, store, plans, remotely, yes)
        names.update(plan.store for plan in plans)
    elif names:
        console.confirm("Rewrite the remote's history without what was purged here?", yes)
    else:
        raise NotFound("Nothing has been purged here; give the memory's ID.")
    if remotely:
        with_remote = [name for name in store.sync.remotes() if name in names]
        for name in with_remote:
            sync.tell(console, store.sync.rewrite_remote(name, interactive=console.interactive))
        if not with_remote:
            console.remark("That store has no remote, so there was none to rewrite.")


def _purge_here(console: Console, store: Store, plans: Sequence[Plan], remotely: bool, yes: bool) -> None:
    _show_plans(console, plans)
    id = one_line(plans[0].memory.id, 200)
    where = "this machine's history and the remote's" if remotely else "this machine's history"
    console.confirm(f"Erase this from {where}? It cannot be undone.", yes)
    outcome = store.history.purge(plans)
    changed = f"{count(outcome.commits, 'commit')} rewritten, {count(outcome.turns, 'session turn')} emptied"
    console.say(f"Purged {id}: {changed}.")
    for sentence in outcome.unreached:
        console.remark(one_line(sentence, 600))
    if outcome.on_remote and not remotely:
        console.remark("The remote still has it, and sync stops until you run `gitmem purge --remote`.")


def _show_plans(console: Console, plans: Sequence[Plan]) -> None:
    console.remark("A purge erases:")
    for plan in plans:
        versions = count(len({data for _, data in plan.versions}), "version")
        lines = [f"{plan.memory.path}: {plan.memory.title} ({versions}, and the messages of their commits)"]
        lines += [f"a turn of {record}: {title}" for (record, _), title in plan.turns.items()]
        lines += [f"the title and file name of a session record: {title}" for title in plan.titles]
        lines += [f"the message of a commit: {subject}" for subject in plan.messages]
        lines += map(str, plan.local_files)
        if plan.local_rows:
            lines.append(f"{count(plan.local_rows, 'local copy', 'local copies')}: prompts, tool calls and the like")
        for line in lines:
            console.remark(f"  {one_line(redact(line), 500)}")


def _explain_undo(console: Console, undone: Undone) -> None:
    for id, why in undone.skipped:
        console.remark(one_line(f"Skipped {id}: {why}.", 700))
    touched = undone.restored + undone.removed
    for team in sorted({memory.store for memory in touched} - {PERSONAL}):
        console.remark(f"The team store {team!r} gets this at the next sync; its history keeps the earlier text.")
    if not touched:
        console.remark(f"Nothing was undone: {_safe(undone.what)}. `gitmem undo COMMIT` takes back another change.")
    else:
        console.remark(f"{'Partly undone' if undone.skipped else 'Undone'}: {_safe(undone.what)}")


def _show_injections(console: Console, store: Store, with_text: bool, as_json: bool, **filters: Any) -> None:
    told = [each for each in store.recall.injections(**filters) if each.id]
    if as_json:
        return console.json([each._asdict() | {"time": timestamp(each.time)} for each in told])
    for each in told:
        facts = filter(None, (age(each.time), each.session and f"session {each.session}", each.why))
        about = console.style(one_line(" · ".join(facts), 300), dim=True)
        console.say(f"{console.style(one_line(each.id, 200), fg='cyan')}  {about}")
        if with_text:
            console.say(f"{each.text}\n")
    if not told:
        console.remark("Nothing has been injected.")


def _show_revision(console: Console, revision: Revision) -> None:
    change, message = revision.change, revision.change.message
    who = f"{change.author} on {message.machine_name}" if message.machine_name else change.author
    facts = [age(change.time), who, message.source or "git"]
    if message.session:
        facts.append(f"session {message.session[:13]}")
    if revision.store != PERSONAL:
        facts.append(f"team {revision.store}")
    console.say(f"{console.style(change.commit[:8], fg='yellow')}  {_safe(message.subject)}")
    about = console.style(_safe(" · ".join(facts)), dim=True)
    lines = [about, _safe(message.body), *sync.file_lines(change.files, _FILES_SHOWN)]
    console.say("\n".join(f"          {line}" for line in lines if line))


def _safe(text: str) -> str:
    return one_line(redact(text), 300)
