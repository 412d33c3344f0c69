"""`gitmem init`."""

import click

from gitmem import settings
from gitmem.cli.console import Console, example
from gitmem.cli.indexing import prepare
from gitmem.store.memories import Memories
from gitmem.worker import control


@click.command(epilog=example("gitmem init --remote git@github.com:me/memories.git"))
@click.option("--remote", metavar="URL", help="Sync with this git repository.")
@click.option("--store", "folder", metavar="DIR", help="Keep the personal store in this folder.")
@click.pass_obj
def init(console: Console, remote: str | None, folder: str | None) -> None:
    """Create the store, or adopt one."""
    if remote or folder:
        console.require_user("move the store or set its remote")
    if folder:
        store = console.memories(catch_up=False)
        store.acting(env={**console.env, "GITMEM_STORE": str(console.path(folder))}).personal.git.head()
        _leave_old_store(console, store, folder)
    store = console.memories()
    if remote:
        from gitmem.cli.sync import tell
        from gitmem.sync.remote import adopt

        tell(console, adopt(store, remote, interactive=console.interactive))
    prepare(store)
    console.say(f"The store is ready in {store.personal.root}")


def _leave_old_store(console: Console, store: Memories, folder: str) -> None:
    old = settings.store_folder(store.home, store.settings, console.env)
    control.stop(store.home)
    if old != console.path(folder) and (old / ".git").exists():
        store.index()
        store.database.run("DELETE FROM journal WHERE committed AND store = 'personal'")
        console.remark(f"Memories in {old} stay there; `gitmem export` and `import` carry them over.")
    settings.store_value(store.home, "store", str(console.path(folder)))
