"""`gitmem team` and `gitmem share`."""

import click

from gitmem.api.teams import Change
from gitmem.cli.console import Console, complete_id, example, json_option, repo_option
from gitmem.cli.filters import ids_argument, ids_of
from gitmem.cli.sync import show_patch, tell
from gitmem.errors import GitmemError
from gitmem.text import age, count, one_line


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
    store = console.store(repo)
    joined = store.teams.join(url, name=name, folder=folder, interactive=console.interactive)
    if as_json:
        return console.json(joined._asdict())
    memories = count(sum(card.store == joined.name for card in store.cards()), "memory", "memories")
    console.say(f"Joined {joined.name}, which has {memories} for this project in {joined.projects[store.repo]}.")
    for sentence in (*store.teams.notices(), "Add to it with `gitmem share ID` or `gitmem remember --team`."):
        console.remark(sentence)


@team.command("list", epilog=example("gitmem team list"))
@json_option
@click.pass_obj
def list_teams(console: Console, as_json: bool) -> None:
    """List the teams joined on this machine."""
    store = console.store()
    joined, missing = store.teams.joined(), store.teams.missing(everywhere=True)
    for each in missing:
        console.remark(str(each))
    if as_json:
        return console.json([each._asdict() for each in joined])
    for name, remote, _, projects, synced, error, muted, pull_request in joined:
        console.say(f"{console.style(name, fg='cyan')}  {remote}  {error or f'synced {age(synced)}'}")
        lines = [repo if folder == repo else f"{repo} (as {folder})" for repo, folder in projects.items()]
        for line in filter(None, (*lines, *(f"muted: {one_line(id, 200)}" for id in muted), pull_request)):
            console.say(f"    {line}")
    if not joined and not missing:
        console.remark("No teams; join one with `gitmem team join URL`.")


@team.command(epilog=example("gitmem team leave"))
@click.argument("name", default="", metavar="[NAME]")
@click.option("--force", is_flag=True, help="Even if changes that were never pushed are lost.")
@repo_option
@click.pass_obj
def leave(console: Console, name: str, force: bool, repo: str) -> None:
    """Detach a team from this project."""
    left = console.store(repo).teams.leave(name, force=force)
    console.say(f"Left {left.name}; its memories stay at {left.remote}.")


@team.command(epilog=example("gitmem team changes"))
@repo_option
@json_option
@click.pass_obj
def changes(console: Console, repo: str, as_json: bool) -> None:
    """Show what others added, changed or removed since you accepted it."""
    waiting = console.store(repo).teams.changes()
    if as_json:
        return console.json([change.as_json() for change in waiting])
    for change in waiting:
        _show(console, change)
    console.remark("Take them with `gitmem team accept ID`, or `--all`." if waiting else "No changes wait for you.")


@team.command(epilog=example("gitmem team accept use-pnpm", "gitmem team accept --all"))
@click.argument("refs", metavar="[ID]...", nargs=-1, shell_complete=complete_id)
@click.option("--all", "everything", is_flag=True, help="Every change that waits in this project.")
@repo_option
@click.pass_obj
def accept(console: Console, refs: tuple[str, ...], everything: bool, repo: str) -> None:
    """Let a teammate's text count as your own word, until it changes."""
    if bool(refs) == everything:
        raise click.UsageError("Give either ids or --all.")
    teams = console.store(repo).teams
    chosen = teams.changes() if everything else teams.changes_to(ids_of(console, refs))
    teams.accept(chosen)
    for change in chosen:  # A sync may have brought more since the user last looked.
        _show(console, change)
    console.remark(f"Accepted {count(len(chosen), 'change')}.")


@team.command(epilog=example("gitmem team keep never-mock-the-database"))
@ids_argument
@repo_option
@click.pass_obj
def keep(console: Console, refs: tuple[str, ...], repo: str) -> None:
    """Keep, as your own, a memory that the team removed."""
    teams = console.store(repo).teams
    for change in teams.changes_to(ids_of(console, refs)):
        console.remark(f"Kept {teams.keep(change).path}")


@team.command(epilog=example("gitmem team mute use-tabs"))
@ids_argument
@repo_option
@click.pass_obj
def mute(console: Console, refs: tuple[str, ...], repo: str) -> None:
    """Keep a team's memory from your agents. The team notices nothing."""
    teams = console.store(repo).teams
    for ref in ids_of(console, refs):
        console.remark(f"Muted {one_line(teams.mute(ref).id, 200)}; `gitmem team unmute` brings it back.")


@team.command(epilog=example("gitmem team unmute use-tabs"))
@ids_argument
@repo_option
@click.pass_obj
def unmute(console: Console, refs: tuple[str, ...], repo: str) -> None:
    """Let your agents have a muted memory again."""
    teams = console.store(repo).teams
    for ref in ids_of(console, refs):
        console.remark(f"Unmuted {one_line(teams.mute(ref, muted=False).id, 200)}.")


@click.command(epilog=example("gitmem share use-pnpm", "gitmem share use-pnpm prices-in-cents"))
@ids_argument
@click.option("--team", "name", default="", metavar="NAME", help="Which team, if the project has several.")
@click.option("--keep", is_flag=True, help="Keep your own copies too.")
@repo_option
@json_option
@click.pass_obj
def share(console: Console, refs: tuple[str, ...], name: str, keep: bool, repo: str, as_json: bool) -> None:
    """Move memories to this project's team."""
    store = console.store(repo)
    shared = store.teams.share(ids_of(console, refs), name, keep=keep)
    if as_json:
        objects = [memory.as_json() for memory in shared.memories]
        console.json(objects if len(refs) > 1 or "-" in refs else objects[0])
    for memory in () if as_json else shared.memories:
        console.say(memory.id)
        console.remark(f"Shared {memory.path}")
    for id in shared.kept:
        console.remark(f"Your own copy of {id} stays as well.")
    try:
        report = store.sync.run(shared.team, interactive=console.interactive)
    except GitmemError as error:
        return console.remark(f"It goes out with the next sync, since {one_line(str(error), 1000)}")
    tell(console, report, quietly=True)
    if report.pull_request:
        console.remark("Until it is merged, what you shared keeps working for you.")


def _show(console: Console, change: Change) -> None:
    facts = f"{change.verb} by {change.author or 'an unknown author'} · {age(change.time)} · team {change.team}"
    console.say(f"{console.style(one_line(change.memory.id, 200), fg='cyan')}  {facts}")
    show_patch(console, change.diff)
    console.say()
