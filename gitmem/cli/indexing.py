"""`gitmem index`."""

import click

from gitmem.capture import replay, spool
from gitmem.cli.console import Console, example
from gitmem.errors import GitmemError
from gitmem.index import model
from gitmem.store import hand_edits
from gitmem.store.memories import Memories
from gitmem.text import count, one_line
from gitmem.worker import chores


def prepare(store: Memories) -> None:
    """Create the store and fetch the model. Without the model everything works on keywords."""
    store.personal.git.head()
    if store.settings.semantic and model.state(store.settings.model) == "no-model":
        try:
            model.download(store.settings.model)
        except GitmemError as error:
            click.echo(f"{error} Search uses keywords until then.", err=True)


@click.command(epilog=example("gitmem index --rebuild"))
@click.option("--rebuild", is_flag=True, help="Throw the index away and read every file again.")
@click.pass_obj
def index(console: Console, rebuild: bool) -> None:
    """Wait until index, vectors and commits match the files."""
    store = console.memories().acting(agent=False)
    prepare(store)
    for lane in spool.lanes(store.home):
        replay.drain(store.runtime, lane, console.env, patience=60)
    hand_edits.ask_gates_again(store)
    chores.follow_renames(store)
    if not store.index(rebuild=rebuild):
        console.remark(f"Commits wait: {store.personal.git.busy() or 'git is busy'}")
    for problem in store.problems():
        console.remark(one_line(str(problem), 1000))
    console.remark(f"{count(len(store.cards(everywhere=True)), 'memory', 'memories')} indexed.")
