"""Commands that change memories."""

import re
import time
from typing import Any

import click

from gitmem.cli import display
from gitmem.cli.console import Console, example, json_option, optional_id_argument, repo_option
from gitmem.errors import GitmemError
from gitmem.files import write_atomically
from gitmem.memory.model import SECRET, TYPES
from gitmem.memory.names import folder_name, new_id
from gitmem.store import drafts, hand_edits, lookup, writing
from gitmem.store.memories import Memories
from gitmem.templating import TEMPLATES
from gitmem.text import count

type_option = click.option(
    "--type",
    metavar="TYPE",
    help=f"{', '.join(TYPES[:-1])}, or any name.  [default: fact]",
    shell_complete=lambda context, parameter, typed: [name for name in TYPES if name.startswith(typed)],
)
global_option = click.option("--global", "everywhere", is_flag=True, help="True in every project.")


@click.command(
    context_settings={"ignore_unknown_options": True},
    epilog=example('gitmem remember "Use pnpm, not npm" --type decision --tag tooling'),
)
@click.argument("text", nargs=-1, required=True)
@type_option
@click.option("--title", help="By default, the first line.")
@click.option("--tag", "tags", multiple=True, help="May be repeated.")
@click.option("--importance", type=click.FloatRange(0, 1), help="From 0 to 1.  [default: 0.5]")
@click.option("--file", "files", multiple=True, metavar="PATH", help="A file that it concerns. May be repeated.")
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
    try:
        content = console.stdin.read().decode("utf-8-sig") if text == ("-",) else " ".join(text)
    except UnicodeDecodeError:
        raise GitmemError("The input is not UTF-8 text; convert it and try again.") from None
    options["tags"] = [tag.strip() for tags in options["tags"] for tag in tags.split(",")]
    options["files"] = [file if repo else str(console.path(file)) for file in options["files"]]
    store = console.memories(repo)
    started, memory = int(time.time()), store.remember(content, **options)
    display.report_saved(
        console, store, memory, "Saved" if memory.created.timestamp() >= started else "Already in", as_json
    )
    if memory.content.count("[redacted]") > content.count("[redacted]"):
        console.remark("A secret in it was redacted; to keep one, use --secret.")


@click.command(epilog=example("gitmem edit k3f9x2", "gitmem edit --type decision"))
@optional_id_argument
@type_option
@global_option
@repo_option
@json_option
@click.pass_obj
def edit(
    console: Console, ref: str | None, type: str | None, everywhere: bool, repo: str | None, as_json: bool
) -> None:
    """Open a memory in $EDITOR, or start one from a template."""
    console.require_user("edit memory files")
    store = console.memories(repo)
    if not ref:
        return _write_new(console, store, folder_name(type or "fact", "type"), everywhere, as_json)
    store_dir, key = lookup.locate(store, ref)
    if store_dir.link_in(key):
        raise GitmemError(f"{store_dir.root / key} is, or lies behind, a symbolic link; put the file itself there.")
    before = store_dir.stamp(key)
    click.edit(filename=str(store_dir.root / key))
    if store_dir.name != SECRET:
        hand_edits.commit(store, store_dir, [key])
    if problems := [problem for problem in store.problems() if problem.path == store_dir.root / key]:
        raise GitmemError(f"{problems[0]}")
    if memory := store_dir.load(key):
        display.report_saved(
            console, store, memory, "Unchanged:" if store_dir.stamp(key) == before else "Saved", as_json
        )


def _write_new(console: Console, store: Memories, type: str, everywhere: bool, as_json: bool) -> None:
    template = TEMPLATES / f"memory/{type}.md"
    blank = (template if template.exists() else TEMPLATES / "memory/fact.md").read_bytes()
    # In `local/`, so that the text survives if it cannot be saved.
    scratch = store.home.local / "drafts" / f"{new_id(type)}.md"
    write_atomically(scratch, blank)
    click.edit(filename=str(scratch))
    if (data := scratch.read_bytes()) == blank or not data.strip():
        scratch.unlink()
        return console.remark("Nothing was written, so nothing was saved.")
    try:
        memory = writing.change(store, [drafts.typed_in(store, data, blank, type, everywhere)])[0]
    except GitmemError as error:
        write_atomically(scratch, drafts.scrub(data.decode(errors="replace")).encode())
        raise GitmemError(f"{str(error).rstrip('.')}. Your text is kept in {scratch}.") from None
    scratch.unlink()
    display.report_saved(console, store, memory, "Saved", as_json)


@click.command(epilog=example('gitmem forget k3f9x2 --reason "we moved to bun"'))
@optional_id_argument
@click.option("--reason", default="", help="Goes into the commit message.")
@click.option("--deleted", is_flag=True, help="Confirm a large deletion made by hand.")
@repo_option
@json_option
@click.pass_obj
def forget(console: Console, ref: str | None, reason: str, deleted: bool, repo: str | None, as_json: bool) -> None:
    """Archive a memory: it leaves recall and stays in history."""
    store = console.memories(repo)
    if deleted or not ref:
        return _settle_deletions(console, store, deleted, keep=False)
    memory = store.forget(ref, reason)
    if as_json:
        console.json(memory.as_json() | ({"content": ""} if memory.store == SECRET else {}))
    else:
        console.say(f"Forgot {memory.id}. To bring it back: gitmem restore {memory.id}")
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
    store = console.memories(repo)
    if deleted or not ref:
        return _settle_deletions(console, store, deleted, keep=True)
    if revision:
        from gitmem.history.revisions import restore_to

        memory = restore_to(store, ref, revision)
    else:
        memory = store.restore(ref)
    display.report_saved(console, store, memory, "Restored", as_json)


def _settle_deletions(console: Console, store: Memories, asked: bool, *, keep: bool) -> None:
    if not asked:
        raise click.UsageError("Missing argument 'ID'.")
    store.require_user("decide on deleted files")
    for store_dir in store.versioned_dirs():
        hand_edits.commit(store, store_dir)
    waiting = hand_edits.unconfirmed_deletions(store)
    for name, keys in waiting.items():
        if keep:
            hand_edits.put_back(store, store.store_dir(name), keys)
        hand_edits.commit(store, store.store_dir(name), confirmed=True)
    console.say(f"{'Restored' if keep else 'Forgot'} {count(sum(map(len, waiting.values())), 'memory', 'memories')}.")
