"""`gitmem project`: this folder's repo, its earlier names, and groups of projects."""

import click

from gitmem.cli.console import Console, example, json_option, yes_option
from gitmem.text import count


@click.group(invoke_without_command=True, epilog=example("gitmem project", "gitmem project group shop ../api ../web"))
@json_option
@click.pass_context
def project(context: click.Context, as_json: bool) -> None:
    """Show which project this is, move its memories, or group projects."""
    if context.invoked_subcommand:
        return
    console: Console = context.obj
    projects = console.store().projects
    projects.follow()
    facts = projects.current()
    if as_json:
        return console.json(facts._asdict() | {"folder": facts.folder and str(facts.folder)})
    console.say(f"{facts.repo}, named after {facts.named_after}")
    if facts.excluded:
        console.say("It is excluded, so nothing is kept of it.")
    if facts.reads:
        console.say(f"It also reads {', '.join(facts.reads)}.")
    for old in facts.earlier:
        console.say(f"It was {old}. If that is the same project, run `gitmem project move {old}`.")
    for name, repos in facts.groups.items():
        console.say(f"Group {name}: {', '.join(repos)}")


@project.command(epilog=example("gitmem project move acme--old-name"))
@click.argument("old", metavar="OLD_REPO")
@yes_option
@click.pass_obj
def move(console: Console, old: str, yes: bool) -> None:
    """Bring in the memories that this project has under an earlier name."""
    console.require_user("move a project's memories")
    store = console.store()
    if waiting := store.projects.count(old):
        console.confirm(f"Move {_memories(waiting)} from {old} to {store.repo}, on every machine?", yes)
    console.say(f"Moved {_memories(store.projects.move(old))} to {store.repo}.")
    if left := store.projects.count(old):
        console.remark(f"Left in {old}: {count(left, 'file', 'files')}, held back or with a name that is taken here.")


@project.command(epilog=example("gitmem project separate"))
@click.pass_obj
def separate(console: Console) -> None:
    """Say that this is a new project, which should not read what it had under an earlier name."""
    left = console.store().projects.separate()
    console.say(f"This project no longer reads {', '.join(left)}." if left else "This project has no earlier name.")


@project.command(epilog=example("gitmem project group shop", "gitmem project group shop acme/api ../web"))
@click.argument("name")
@click.argument("projects", nargs=-1)
@click.pass_obj
def group(console: Console, name: str, projects: tuple[str, ...]) -> None:
    """Let projects read each other's memories. PROJECTS are repos or folders; with none, this one joins."""
    repos = console.store().projects.group(name, _repos(console, projects))
    console.say(f"Group {name.lower()}: {', '.join(repos)}")


@project.command(epilog=example("gitmem project ungroup shop acme/api"))
@click.argument("name")
@click.argument("projects", nargs=-1)
@click.pass_obj
def ungroup(console: Console, name: str, projects: tuple[str, ...]) -> None:
    """Take projects out of a group. With none, end the group."""
    repos = console.store().projects.ungroup(name, _repos(console, projects))
    console.say(f"Group {name}: {', '.join(repos)}" if repos else f"The group {name} has ended.")


def _repos(console: Console, projects: tuple[str, ...]) -> list[str]:
    store = console.store(catch_up=False)
    return [store.acting(cwd=console.path(each)).repo if console.path(each).is_dir() else each for each in projects]


def _memories(number: int) -> str:
    return count(number, "memory", "memories")
