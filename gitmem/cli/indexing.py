"""`gitmem index`."""

import click

from gitmem.api import Store
from gitmem.api.indexing import DownloadFailed
from gitmem.cli.console import Console, example
from gitmem.text import count, one_line

_WORTH_A_BAR = 200  # passages: about a second


def prepare(store: Store, console: Console) -> None:
    """Create the store and fetch the model. Without the model everything works on keywords."""
    try:
        notice = store.indexing.prepare()
    except DownloadFailed as error:
        notice = f"{error} Search uses keywords until then."
    if notice:
        console.remark(notice)


@click.command(epilog=example("gitmem index --rebuild"))
@click.option("--rebuild", is_flag=True, help="Throw the index away and read every file again.")
@click.pass_obj
def index(console: Console, rebuild: bool) -> None:
    """Wait until index, vectors and commits match the files."""
    store = console.store(catch_up=False).acting(agent=False)
    if store.indexing.model_state() == "no-model":
        console.leave_worker()  # A download needs the caller's proxy settings and terminal.
    prepare(store, console)
    console.catch_up()
    store.indexing.ask_gates_again()
    if rebuild:
        store.indexing.drop()
    waiting = store.indexing.unembedded()
    label, hidden = f"Embedding {count(waiting, 'passage')}", waiting < _WORTH_A_BAR
    with click.progressbar(length=waiting, label=label, hidden=hidden, file=console.stderr, update_min_steps=20) as bar:
        store.indexing.embed(bar.update)
    if not store.index():
        console.remark(f"Commits wait: {store.waiting().cause or 'git is busy'}")
    for problem in store.problems():
        console.remark(one_line(str(problem), 1000))
    console.remark(f"{count(len(store.cards(everywhere=True)), 'memory', 'memories')} indexed.")
