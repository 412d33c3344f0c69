"""`gitmem sync`, and the two commands that git runs in a store."""

from collections.abc import Sequence
from pathlib import Path

import click

from gitmem.api.sync import File, Report, by_origin, check_push, merge_memory
from gitmem.cli.console import Console, example, json_option
from gitmem.errors import GitmemError
from gitmem.memory.model import PERSONAL
from gitmem.text import one_line

_FILES_SHOWN = 10


@click.command(epilog=example("gitmem sync"))
@json_option
@click.pass_obj
def sync(console: Console, as_json: bool) -> int:
    """Commit, fetch, merge and push: your store and every team's."""
    store, reports = console.store(), []
    names = list(store.sync.remotes()) or [PERSONAL]
    for name in names:
        try:
            reports.append(store.sync.run(name, interactive=console.interactive))
        except GitmemError as error:  # One store's trouble does not hold up the others.
            console.remark(f"gitmem: {one_line(str(error), 1000)}")
    for report in reports:
        tell(console, report, quietly=as_json)
    for sentence in dict.fromkeys([*map(str, store.teams.missing(everywhere=True)), *store.teams.notices()]):
        console.remark(sentence)
    if as_json:
        console.json([report.as_json() for report in reports])
    return 0 if len(reports) == len(names) else 1


@click.command("merge-driver", hidden=True)
@click.argument("files", nargs=3, type=click.Path(exists=True, dir_okay=False, path_type=Path))
def merge_driver(files: tuple[Path, Path, Path]) -> None:
    """Run by git with the common version, ours and theirs. The result replaces ours."""
    files[1].write_bytes(merge_memory(*(file.read_bytes() for file in files)))


@click.command("check-push", hidden=True)
@click.pass_obj
def pre_push(console: Console) -> None:
    """Run by a store's pre-push hook, with git's list of refs on standard input."""
    check_push(console.path("."), console.stdin.read().decode(errors="replace"))


def tell(console: Console, report: Report, quietly: bool = False) -> None:
    if report.purged:
        console.remark("History here and on the remote is now without what was purged.")
    for path in report.disputed:
        console.remark(f"{one_line(path, 300)} is disputed: it holds two versions; settle it with `gitmem review`.")
    for sentence in filter(None, (*report.unreached, report.pull_request)):
        console.remark(one_line(sentence, 800))
    if quietly:
        return
    moved = f"received {len(report.received):,}, sent {len(report.sent):,}"
    console.say(f"{report.store} ({report.remote}): {moved if report.received or report.sent else 'up to date'}")
    for direction, files in (("in ", report.received), ("out", report.sent)):
        for line in file_lines(files, _FILES_SHOWN):
            console.say(f"  {console.style(direction, dim=True)}  {line}")


def file_lines(files: Sequence[File], limit: int) -> list[str]:
    changes = list(by_origin(files).values())
    lines = [f"{file.verb:9} {one_line(file.path.removeprefix('memories/')[:-3], 200)}" for file in changes[:limit]]
    if len(changes) > limit:
        lines.append(f"and {len(changes) - limit:,} more")
    return lines


def show_patch(console: Console, patch: str) -> None:
    colours = {"+": "green", "-": "red", "@": "cyan"}
    for line in patch.split("\n"):
        console.say(console.style(line, fg=colours[line[0]]) if line[:1] in colours else line)
