"""`gitmem distill`."""

from collections.abc import Sequence

import click

from gitmem.api import Store
from gitmem.api.learning import Batch
from gitmem.cli.console import Console, example, repo_option, yes_option
from gitmem.errors import GitmemError
from gitmem.text import count, one_line

MAX_FAILURES = 3  # in a row, after which it is the program that fails, and not one session
_KINDS = {"preference": "rule", "insight": "finding"}
_RESUME = "Run `gitmem distill` again to read the rest."


@click.command(epilog=example("gitmem distill", "gitmem distill --all --limit 20 --with ollama:qwen3"))
@click.option("--with", "program", metavar="PROGRAM", help="claude, codex, ollama:MODEL or a shell command.")
@click.option("--all", "everywhere", is_flag=True, help="Read the sessions of every project.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Make at most N calls, for the latest sessions.")
@click.option("--dry-run", is_flag=True, help="Only say what it would take.")
@repo_option
@yes_option
@click.pass_obj
def distill(
    console: Console,
    program: str | None,
    everywhere: bool,
    limit: int | None,
    dry_run: bool,
    repo: str | None,
    yes: bool,
) -> None:
    """Have your agent program read past sessions for rules and findings.

    It says how many calls that takes, and asks first. Stop it at any time; the next run goes on from there.
    """
    store = console.store(repo)
    batches = store.learning.plan(everywhere=everywhere)
    if not batches:
        console.remark(
            "No session is left to read. `gitmem import` brings in past ones, and --all looks in every project."
        )
        return
    if not (program := program or store.learning.program()):
        raise GitmemError("Neither claude nor codex is installed; name a program, as in `--with ollama:MODEL`.")
    batches = batches[-(limit or len(batches)) :]
    console.say(_cost(batches, program))
    if not dry_run:
        console.confirm("Go on?", yes)
        _read(console, store, batches, program)


def offer(console: Console, store: Store) -> None:
    """After sessions were imported: say what distilling would take, and in a terminal ask whether to do it now."""
    batches, program = store.learning.plan(everywhere=True), store.learning.program()
    if not batches:
        return
    console.remark("A model can read these sessions for the rules and findings in them.")
    if program and console.interactive and click.confirm(f"{_cost(batches, program)} Do it now?", err=True):
        _read(console, store, batches, program)
    else:
        console.remark(f"`gitmem distill --all` does that, in {count(len(batches), 'call')}.")


def _cost(batches: Sequence[Batch], program: str) -> str:
    sessions = count(len({batch.record.session for batch in batches}), "session")
    size = sum(len(exchange.user) + len(exchange.agent) for batch in batches for exchange in batch.exchanges)
    calls = f"{count(len(batches), 'call')} to `{one_line(program, 60)}`"
    return f"Reading {sessions} takes {calls}, and sends it {size:,} characters of them, redacted."


def _read(console: Console, store: Store, batches: Sequence[Batch], program: str) -> None:
    learned, done, failures = set[str](), 0, 0
    try:
        for number, batch in enumerate(batches, 1):
            console.remark(f"[{number}/{len(batches)}] {one_line(batch.record.title, 70)}")
            try:
                found = store.learning.distill(batch, program)
            except GitmemError as error:
                console.remark(str(error))
                if (failures := failures + 1) == MAX_FAILURES:
                    break
                continue
            done, failures = done + 1, 0
            for memory in found:
                if memory.session == batch.record.session and memory.id not in learned:
                    learned.add(memory.id)
                    kind = _KINDS.get(memory.type, memory.type)
                    console.say(f"  {memory.id[-6:]} {kind}: {one_line(memory.content, 300)}")
    except KeyboardInterrupt:
        console.remark(f"\nStopped. {_RESUME}")
        raise
    finally:
        console.say(f"Learned {count(len(learned), 'memory', 'memories')} in {count(done, 'call')}.")
    if done < len(batches):
        raise GitmemError(f"{count(len(batches) - done, 'call')} of {len(batches):,} did not succeed. {_RESUME}")
