"""Commands that reach a remote: sync, teams and sharing. Imports are late, since git starts the driver once a file."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gitmem.cli.console import Console, example, id_argument, json_option, repo_option
from gitmem.errors import GitmemError
from gitmem.git import log
from gitmem.memory.model import PERSONAL
from gitmem.sync.driver import merge_memory
from gitmem.text import age, count, one_line

if TYPE_CHECKING:
    from gitmem.sync.remote import Report

_FILES_SHOWN = 10


@click.command(epilog=example("gitmem sync"))
@json_option
@click.pass_obj
def sync(console: Console, as_json: bool) -> int:
    """Commit, fetch, merge and push: your store and every team's."""
    from gitmem.sync import remote

    store, reports = console.memories(), []
    store_dirs = [store_dir for store_dir in store.versioned_dirs() if remote.origin_of(store_dir).url] or [
        store.personal
    ]
    for store_dir in store_dirs:
        try:
            reports.append(remote.sync(store, store_dir, interactive=console.interactive))
        except GitmemError as error:  # One store's trouble does not hold up the others.
            console.remark(f"gitmem: {one_line(str(error), 1000)}")
    for report in reports:
        tell(console, report, quietly=as_json)
    if as_json:
        console.json([report.as_json() for report in reports])
    return int(len(reports) < len(store_dirs))


@click.group(epilog=example("gitmem team join git@github.com:acme/team-memories.git"))
def team() -> None:
    """Share a project's memories with other people."""


@team.command(epilog=example("gitmem team join git@github.com:acme/team-memories.git"))
@click.argument("url")
@click.option("--name", default="", metavar="NAME", help="What to call the team on this machine.")
@click.option("--folder", default="", metavar="NAME", help="The team's folder for this project.")
@repo_option
@json_option
@click.pass_obj
def join(console: Console, url: str, name: str, folder: str, repo: str, as_json: bool) -> None:
    """Attach a team repository to this project."""
    from gitmem.sync import teams

    store = console.memories(repo)
    joined = teams.join(store, url, name=name, folder=folder, interactive=console.interactive)
    if as_json:
        return console.json(joined._asdict())
    memories = count(sum(card.store == joined.name for card in store.cards()), "memory", "memories")
    console.say(f"Joined {joined.name}, which has {memories} for this project in {joined.projects[store.repo]}.")
    console.remark("Add to it with `gitmem share ID` or `gitmem remember --team`.")


@team.command("list", epilog=example("gitmem team list"))
@json_option
@click.pass_obj
def list_teams(console: Console, as_json: bool) -> None:
    """List the teams joined on this machine."""
    from gitmem.sync import teams

    store = console.memories()
    store.require_user("list teams")
    joined = teams.teams(store)
    if as_json:
        return console.json([each._asdict() for each in joined])
    for each in joined:
        console.say(
            f"{console.style(each.name, fg='cyan')}  {each.remote}  {each.error or f'synced {age(each.synced)}'}"
        )
        for repo, folder in each.projects.items():
            console.say(f"    {repo}" + f" (as {folder})" * (folder != repo))
    if not joined:
        console.remark("No teams; join one with `gitmem team join URL`.")


@team.command(epilog=example("gitmem team leave"))
@click.argument("name", default="", metavar="[NAME]")
@click.option("--force", is_flag=True, help="Even if changes that were never pushed are lost.")
@repo_option
@click.pass_obj
def leave(console: Console, name: str, force: bool, repo: str) -> None:
    """Detach a team from this project."""
    from gitmem.sync import teams

    left = teams.leave(console.memories(repo), name, force=force)
    console.say(f"Left {left.name}; its memories stay at {left.remote}.")


@click.command(epilog=example("gitmem share use-pnpm"))
@id_argument
@click.option("--team", "name", default="", metavar="NAME", help="Which team, if the project has several.")
@click.option("--keep", is_flag=True, help="Keep your own copy too.")
@repo_option
@json_option
@click.pass_obj
def share(console: Console, ref: str, name: str, keep: bool, repo: str, as_json: bool) -> None:
    """Move a memory to this project's team."""
    from gitmem.cli import display
    from gitmem.sync import remote, teams

    store = console.memories(repo)
    memory = teams.share(store, ref, name, keep=keep)
    display.report_saved(console, store, memory, "Shared", as_json)
    if any(card.store == PERSONAL for card in store.cards_with("id", memory.id)):
        console.remark("Your own copy stays as well.")
    try:
        remote.sync(store, store.store_dir(memory.store), interactive=console.interactive)
    except GitmemError as error:
        console.remark(f"It goes out with the next sync, since {one_line(str(error), 1000)}")


@click.command("merge-driver", hidden=True)
@click.argument("files", nargs=3, type=click.Path(exists=True, dir_okay=False, path_type=Path))
def merge_driver(files: tuple[Path, Path, Path]) -> None:
    """Run by git with the common version, ours and theirs. The result replaces ours."""
    files[1].write_bytes(merge_memory(*(file.read_bytes() for file in files)))


def tell(console: Console, report: "Report", quietly: bool = False) -> None:
    if report.purged:
        console.remark("History here and on the remote is now without what was purged.")
    for path in report.disputed:
        console.remark(f"{one_line(path, 300)} is disputed: it holds two versions; settle it with `gitmem review`.")
    if quietly:
        return
    moved = f"received {len(report.received):,}, sent {len(report.sent):,}"
    console.say(f"{report.store} ({report.remote}): {moved if report.received or report.sent else 'up to date'}")
    for direction, files in (("in ", report.received), ("out", report.sent)):
        for line in file_lines(files, _FILES_SHOWN):
            console.say(f"  {console.style(direction, dim=True)}  {line}")


def file_lines(files: Sequence[log.File], limit: int) -> list[str]:
    changes = list(log.by_origin(files).values())
    lines = [f"{file.verb:9} {one_line(file.path.removeprefix('memories/')[:-3], 200)}" for file in changes[:limit]]
    return lines + [f"and {len(changes) - limit:,} more"] * (len(changes) > limit)
