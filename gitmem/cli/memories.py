"""Commands that change memories."""

import re
import time
from pathlib import Path
from typing import Any

import click

from gitmem.api import Store
from gitmem.cli import display
from gitmem.cli.console import Console, example, json_option, optional_id_argument, repo_option
from gitmem.cli.filters import files_of, ids_argument, ids_of, split_tags, text_of_stdin, type_option
from gitmem.text import count

global_option = click.option("--global", "everywhere", is_flag=True, help="True in every project.")


@click.command(
    context_settings={"ignore_unknown_options": True},
    epilog=example('gitmem remember "Use pnpm, not npm" --type decision --tag tooling'),
)
@click.argument("text", nargs=-1, required=True)
@type_option("By default a fact")
@click.option("--title", help="By default, the first line.")
@click.option("--tag", "tags", multiple=True, callback=split_tags, help="May be repeated.")
@click.option("--importance", type=click.FloatRange(0, 1), help="From 0 to 1.  [default: 0.5]")
@click.option("--file", "files", multiple=True, metavar="PATH", help="A file, folder or glob. May be repeated.")
@click.option("--command", "commands", multiple=True, help="A command that it concerns. May be repeated.")
@click.option("--enforce", is_flag=True, help="Refuse those commands and edits to agents.")
@click.option("--pin", is_flag=True, help="Lead every session start with it.")
@click.option("--expires", metavar="DATE", help="Stop recalling it on this day.")
@click.option("--secret", is_flag=True, help="Keep it unredacted, out of git and away from agents.")
@global_option
@click.option("--team", is_flag=True, help="Put it in this project's team store.")
@click.option("--supersedes", multiple=True, metavar="ID", help="Forget that memory in favour of this one.")
@repo_option
@json_option
@click.pass_obj
def remember(console: Console, /, text: tuple[str, ...], repo: str | None, as_json: bool, **options: Any) -> None:
    """Save a memory. With `-` for TEXT, read it from stdin."""
    # Text may start with a dash, but a mistyped option must not become part of it.
    if len(text) > 1 and (typo := next((word for word in text if re.fullmatch(r"--[\w-]+(=.*)?", word)), None)):
        raise click.UsageError(f"No such option {typo}; if it is part of the text, put all of the text in quotes.")
    content = text_of_stdin(console) if text == ("-",) else " ".join(text)
    if not repo:
        options["files"] = files_of(console, options["files"])
    store, started = console.store(repo), int(time.time())
    with store.one_look():
        memory = store.remember(content, **options)
        is_new = memory.created.timestamp() >= started or "\ncreated:" in content
        display.report_saved(console, store, memory, "Saved" if is_new else "Already in", as_json)
        display.report_conflicts(console, store, memory)
    for doubt in store.files.doubts(options["files"]):
        console.remark(doubt)


@click.command(epilog=example("gitmem edit k3f9x2", "gitmem edit --type decision"))
@optional_id_argument
@type_option("For a new one")
@global_option
@repo_option
@json_option
@click.pass_obj
def edit(
    console: Console, ref: str | None, type: str | None, everywhere: bool, repo: str | None, as_json: bool
) -> None:
    """Open a memory in $EDITOR, or start one from a template."""
    store = console.store(repo)
    if ref:
        memory, changed = store.files.edit(ref, _open_editor)
    else:
        memory, changed = store.files.write_new(_open_editor, type=type or "fact", everywhere=everywhere), True
    if memory:
        display.report_saved(console, store, memory, "Saved" if changed else "Unchanged:", as_json)
    elif not ref:
        console.remark("Nothing was written, so nothing was saved.")


def _open_editor(path: Path) -> None:
    click.edit(filename=str(path))


@click.command(
    epilog=example('gitmem forget k3f9x2 --reason "we moved to bun"', "gitmem list --tag v1 --ids | gitmem forget -")
)
@ids_argument
@click.option("--reason", default="", help="Goes into the commit message.")
@click.option("--turn", metavar="N", help="Only this turn of a session record, by its number or id.")
@click.option("--deleted", is_flag=True, help="Confirm a large deletion made by hand.")
@repo_option
@json_option
@click.pass_obj
def forget(
    console: Console, refs: tuple[str, ...], reason: str, turn: str | None, deleted: bool, repo: str, as_json: bool
) -> None:
    """Archive memories: they leave recall and stay in history."""
    store = console.store(repo)
    if deleted:
        return console.say(f"Forgot {count(store.files.decide_on_deleted(put_back=False), 'memory', 'memories')}.")
    if turn is not None:
        return _forget_turn(console, store, ids_of(console, refs), turn, as_json)
    memories = store.forget_many(ids_of(console, refs), reason)
    is_single = len(refs) == 1 and refs[0] != "-"
    if as_json:
        console.json(display.as_json(memories[0]) if is_single else list(map(display.as_json, memories)))
    elif len(memories) == 1:
        console.say(f"Forgot {memories[0].id}. To bring it back: gitmem restore {memories[0].id}")
    else:
        console.say("\n".join(f"Forgot {memory.id}" for memory in memories))
        console.remark("To bring them back: gitmem undo, or gitmem restore ID for one.")
    display.report_waiting(console, store)


def _forget_turn(console: Console, store: Store, ids: list[str], name: str, as_json: bool) -> None:
    if len(ids) > 1:
        raise click.UsageError("--turn takes the id of one session record.")
    turn = store.sessions.forget_turn(ids[0], name)
    if as_json:
        console.json({"turn": turn.id, "title": turn.title})
    else:
        console.say(f"Forgot the turn “{turn.title}”. To bring it back: gitmem undo")
    display.report_waiting(console, store)


@click.command(epilog=example("gitmem restore k3f9x2", "gitmem restore k3f9x2 --to HEAD~3"))
@optional_id_argument
@click.option("--to", "revision", metavar="REV", help="Go back to its text at this commit.")
@click.option("--deleted", is_flag=True, help="Put back a large deletion made by hand.")
@repo_option
@json_option
@click.pass_obj
def restore(console: Console, ref: str | None, revision: str | None, deleted: bool, repo: str, as_json: bool) -> None:
    """Bring back a forgotten memory, or an earlier version."""
    store = console.store(repo)
    if deleted:
        return console.say(f"Restored {count(store.files.decide_on_deleted(put_back=True), 'memory', 'memories')}.")
    if not ref:
        raise click.UsageError("Missing argument 'ID'.")
    memory = store.history.restore_version(ref, revision) if revision else store.restore(ref)
    display.report_saved(console, store, memory, "Restored", as_json)
