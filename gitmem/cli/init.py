"""`gitmem init`."""

import click

from gitmem import settings
from gitmem.api import Store
from gitmem.cli.console import Console, example, yes_option
from gitmem.cli.indexing import prepare
from gitmem.cli.sync import tell
from gitmem.text import count, one_line
from gitmem.worker import control


@click.command(epilog=example("gitmem init --remote git@github.com:me/memories.git"))
@click.option("--remote", metavar="URL", help="Sync with this git repository.")
@click.option("--store", "folder", metavar="DIR", help="Keep the personal store in this folder.")
@yes_option
@click.pass_obj
def init(console: Console, remote: str | None, folder: str | None, yes: bool) -> None:
    """Create the store, or adopt one."""
    if remote or folder:
        console.require_user("move the store or set its remote")
    if folder:
        _change_store(console, console.store(catch_up=False), folder)
    store = console.store()
    if remote:
        _name_projects(console, store, yes)
        tell(console, store.sync.set_remote(remote, interactive=console.interactive))
    prepare(store, console)
    console.say(f"The store is ready in {store.sync.open()}")


def _change_store(console: Console, store: Store, folder: str) -> None:
    old = settings.store_folder(store.home, store.settings, console.env)
    new = store.acting(env={**console.env, "GITMEM_STORE": str(console.path(folder))}).sync.open()
    control.stop(store.home)
    if old != new and (old / ".git").exists():
        store.index()
        console.remark(f"Memories in {old} stay there; `gitmem export` and `import` carry them over.")
    settings.store_value(store.home, "store", str(new))


def _name_projects(console: Console, store: Store, yes: bool) -> None:
    """Work and private projects share one store, and a push cannot be taken back."""
    projects = store.sync.contents()
    console.remark("The remote gets the memories and session records of every project, now and from now on.")
    for repo, (memories, records, forgotten) in projects.items():
        parts = [count(memories, "memory", "memories"), count(records, "session record")]
        parts += [f"{forgotten:,} more in history"] if forgotten else []
        console.remark(f"  {one_line(repo, 200)}: {', '.join(parts)}")
    if projects and console.interactive:
        console.confirm("Send them?", yes)
