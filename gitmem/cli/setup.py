"""Commands that set up and look after this machine's home."""

from collections import Counter
from typing import Any

import click
from click.shell_completion import get_completion_class

from gitmem import __version__, chores, settings
from gitmem.cli.console import Console, example, json_option, repo_option
from gitmem.errors import GitmemError
from gitmem.search import model
from gitmem.session import replay, spool, trouble
from gitmem.store import Store, hand, journal
from gitmem.text import age, count, one_line
from gitmem.worker import control

_SEARCH = {
    "ready": "keywords and meaning",
    "off": "keywords only (the `semantic` setting is off)",
    "no-extra": "keywords only (install the `semantic` extra to search by meaning)",
    "no-model": "keywords only (`gitmem index` downloads the model)",
}


def prepare(store: Store) -> None:
    """Create the store and fetch the model. Without the model everything works on keywords."""
    store.personal.git.head()
    if store.settings.semantic and model.state(store.settings.model) == "no-model":
        try:
            model.download(store.settings.model)
        except GitmemError as error:
            click.echo(f"{error} Search uses keywords until then.", err=True)


@click.command(epilog=example("gitmem init --remote git@github.com:me/memories.git"))
@click.option("--remote", metavar="URL", help="Sync with this git repository.")
@click.option("--store", "folder", metavar="DIR", help="Keep the personal store in this folder.")
@click.pass_obj
def init(console: Console, remote: str | None, folder: str | None) -> None:
    """Create the store, or adopt one."""
    if remote or folder:
        console.require_user("move the store or set its remote")
    if folder:
        store = console.store(catch_up=False)
        store.acting(env={**console.env, "GITMEM_STORE": str(console.path(folder))}).personal.git.head()
        _leave_old_store(console, store, folder)
    store = console.store()
    if remote:
        from gitmem.cli.sync import tell
        from gitmem.sync.remote import adopt

        tell(console, adopt(store, remote, interactive=console.interactive))
    prepare(store)
    console.say(f"The store is ready in {store.personal.root}")


def _leave_old_store(console: Console, store: Store, folder: str) -> None:
    old = settings.store_folder(store.home, store.settings, console.env)
    control.stop(store.home)
    if old != console.path(folder) and (old / ".git").exists():
        store.index()
        store.database.run("DELETE FROM journal WHERE committed AND store = 'personal'")
        console.remark(f"Memories in {old} stay there; `gitmem export` and `import` carry them over.")
    settings.store_value(store.home, "store", str(console.path(folder)))


@click.command(epilog=example("gitmem status --json"))
@repo_option
@json_option
@click.pass_obj
def status(console: Console, repo: str | None, as_json: bool) -> None:
    """Show what is stored, what waits and what is wrong."""
    store = console.store(repo)
    facts = _facts(store)
    if as_json:
        return console.json(facts)
    types = ", ".join(f"{number:,} {type}" for type, number in facts["types"].items())
    capture, waiting = facts["lastCapture"], facts["waiting"]
    rows = {
        "store": facts["store"],
        "repo": facts["repo"] + " (excluded)" * store.excluded,
        "memories": f"{sum(facts['types'].values()):,} here{types and f' ({types})'}, {facts['memories']:,} in all",
        "teams": ", ".join(facts["teams"]),
        "search": _SEARCH[facts["semantic"]],
        "worker": f"running, pid {pid}" if (pid := facts["worker"]["pid"]) else "not running",
        "captured": f"{age(capture['time'])} from {capture['host']}" if capture else "nothing yet",
        "waiting": ", ".join(count(number, what[:-1]) for what, number in waiting.items() if number),
        "git": facts["gitBusy"],
    }
    for name, value in rows.items():
        if value:
            console.say(f"{console.style(f'{name:9}', dim=True)} {value}")
    problems = [f"{problem['path']}:{problem['line']}: {problem['cause']}" for problem in facts["problems"]]
    for line in facts["warnings"] + problems:
        console.say(console.style(f"! {one_line(line, 1000)}", fg="yellow"))


def _facts(store: Store) -> dict[str, Any]:
    from gitmem.upkeep import extraction

    with store.one_look():
        queue = extraction.state(store)
        return {
            "version": __version__,
            "home": str(store.home.path),
            "store": str(store.personal.root),
            "repo": store.repo,
            "memories": sum(len(folder.shelf.cards) for folder in store.folders(everywhere=True)),
            "types": dict(Counter(card.type for card in store.cards()).most_common()),
            "teams": [tree.name for tree, _ in store.team_places()],
            "semantic": model.state(store.settings.model) if store.settings.semantic else "off",
            "worker": {"pid": control.pid(store.home)},
            "lastCapture": store.database.get("last-capture"),
            "waiting": {
                "commits": journal.waiting(store.runtime)[0],
                "captures": len(spool.waiting(store.home)),
                "extractions": queue.queued,
            },
            "gitBusy": store.personal.git.busy(),
            "warnings": [*trouble.urgent(store), *(f"Extraction failed: {failure}" for failure in queue.failures)],
            "problems": [problem._asdict() | {"path": str(problem.path)} for problem in store.problems()],
        }


@click.command(epilog=example("gitmem index --rebuild"))
@click.option("--rebuild", is_flag=True, help="Throw the index away and read every file again.")
@click.pass_obj
def index(console: Console, rebuild: bool) -> None:
    """Wait until index, vectors and commits match the files."""
    store = console.store().acting(agent=False)
    prepare(store)
    for lane in spool.lanes(store.home):
        replay.drain(store.runtime, lane, console.env, patience=60)
    hand.ask_gates_again(store)
    chores.follow_renames(store)
    if not store.index(rebuild=rebuild):
        console.remark(f"Commits wait: {store.personal.git.busy() or 'git is busy'}")
    for problem in store.problems():
        console.remark(one_line(str(problem), 1000))
    console.remark(f"{count(len(store.cards(everywhere=True)), 'memory', 'memories')} indexed.")


@click.group(epilog=example("gitmem worker stop"))
def worker() -> None:
    """Control the background process."""


@worker.command(epilog=example("gitmem worker stop"))
@click.pass_obj
def stop(console: Console) -> None:
    """Stop it. The next command or hook starts another."""
    console.remark("The worker has stopped." if control.stop(console.home) else "No worker was running.")


@click.command(epilog=example("gitmem hook claude-code SessionStart < payload.json"))
@click.argument("host")
@click.argument("event", required=False)
def hook(host: str, event: str | None) -> None:
    """Take one event from an agent host on stdin.

    `gitmem install` writes these commands into the host's config. The exit code is always 0.
    """
    # Only the help is here: the entry point runs hooks before click is imported.


@click.command(epilog=example('eval "$(gitmem completion bash)"'))
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes commands and ids."""
    if script := get_completion_class(shell):
        context.obj.say(script(context.find_root().command, {}, "gitmem", "_GITMEM_COMPLETE").source())
