"""Commands that change the keys of several memories at once."""

from collections.abc import Sequence
from typing import Any

import click

from gitmem.cli import display
from gitmem.cli.console import Console, example, json_option, repo_option
from gitmem.cli.filters import files_of, ids_argument, ids_of, split_tags, type_option
from gitmem.memory.model import GLOBAL


@click.command(epilog=example("gitmem pin k3f9x2 m7q2ab"))
@ids_argument
@repo_option
@json_option
@click.pass_obj
def pin(console: Console, refs: tuple[str, ...], repo: str | None, as_json: bool) -> None:
    """Lead every session start with these memories."""
    _change(console, refs, repo, as_json, "Pinned", {"pinned": True})


@click.command(epilog=example("gitmem unpin k3f9x2"))
@ids_argument
@repo_option
@json_option
@click.pass_obj
def unpin(console: Console, refs: tuple[str, ...], repo: str | None, as_json: bool) -> None:
    """Take the pin off these memories."""
    _change(console, refs, repo, as_json, "Unpinned", {"pinned": False})


@click.command(
    "set",
    epilog=example(
        "gitmem set k3f9x2 --type decision --tag billing",
        'gitmem set k3f9x2 --command "npm install" --enforce',
        "gitmem list --tag v1 --ids | gitmem set - --expires 2027-06-30",
    ),
)
@ids_argument
@click.option("--tag", "tags", multiple=True, callback=split_tags, help="Add a tag. May be repeated.")
@click.option("--untag", multiple=True, callback=split_tags, metavar="TAG", help="Remove a tag. May be repeated.")
@type_option("Give them this type")
@click.option("--repo", metavar="NAME", help="Move them to this repo.")
@click.option("--global/--no-global", "everywhere", default=None, help="Move them to every project, or to this one.")
@click.option("--importance", type=click.FloatRange(0, 1), help="From 0 to 1.")
@click.option("--expires", metavar="DATE", help="Stop recalling them on this day, or `never`.")
@click.option("--file", "files", multiple=True, metavar="PATH", help="Add a file, folder or glob. May be repeated.")
@click.option("--command", "commands", multiple=True, help="Add a command that they concern. May be repeated.")
@click.option(
    "--clear",
    multiple=True,
    type=click.Choice(["tags", "files", "commands", "expires"]),
    help="Empty this key first. May be repeated.",
)
@click.option("--enforce/--no-enforce", default=None, help="Refuse their commands and edits to agents, or stop.")
@json_option
@click.pass_obj
def set_(console: Console, /, refs: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Change the tags, type, repo, expiry or scope of memories."""
    fields: dict[str, Any] = dict.fromkeys(options["clear"])
    for key in ("type", "repo", "importance", "expires", "enforce"):
        if options[key] is not None:
            fields[key] = options[key]
    if fields.get("expires") == "never":
        fields["expires"] = None
    if options["everywhere"] is not None:
        if options["repo"]:
            raise click.UsageError("Give either --repo or --global.")
        fields["repo"] = GLOBAL if options["everywhere"] else console.store(catch_up=False).repo
    files = files_of(console, options["files"])
    add = {"tags": options["tags"], "files": files, "commands": options["commands"]}
    if not fields and not any(add.values()) and not options["untag"]:
        raise click.UsageError("Say what to change, for example with --tag or --type.")
    _change(console, refs, None, as_json, "Changed", fields | {"add": add, "remove": {"tags": options["untag"]}}, files)


def _change(
    console: Console,
    refs: Sequence[str],
    repo: str | None,
    as_json: bool,
    verb: str,
    fields: dict[str, Any],
    files: Sequence[str] = (),
) -> None:
    store, ids = console.store(repo), ids_of(console, refs)
    with store.one_look():
        before = list({memory.path: memory for memory in map(store.get, ids)}.values())
        after = store.update_many(before, **fields)
    if as_json:
        console.json([display.as_json(memory) for memory in after])
    for old, new in zip(before, after, strict=True):
        if not as_json:
            console.say(f"{'Unchanged:' if new == old else verb} {new.id}")
        display.report_enforcing(console, new)
    for doubt in store.files.doubts(files):
        console.remark(doubt)
    display.report_waiting(console, store)
