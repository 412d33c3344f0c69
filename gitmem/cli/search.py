"""`gitmem search`."""

from typing import Any

import click

from gitmem.api import Store
from gitmem.cli import display
from gitmem.cli.console import Console, example, json_option, repo_option
from gitmem.cli.filters import filter_options
from gitmem.text import one_line


# An unknown option is part of the query, so that `gitmem search --no-verify` works.
@click.command(
    context_settings={"ignore_unknown_options": True},
    epilog=example(
        "gitmem search staging port --since 30d",
        """gitmem search '"connection refused" NOT docker'""",
        "gitmem search 'migrat*' type:lesson file:src/api/",
    ),
)
@click.argument("query", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(1), default=10, help="At most this many hits.  [default: 10]")
@filter_options
@click.option("--episodes", is_flag=True, help="Search recent tool calls instead.")
@click.option("--secret", is_flag=True, help="Search secret memories instead.")
@click.option("--forgotten", is_flag=True, help="Search forgotten memories instead.")
@click.option("--explain", is_flag=True, help="Show why each hit ranks where it does.")
@click.option("--ids", is_flag=True, help="Print only ids, for another command to read.")
@repo_option
@json_option
@click.pass_obj
def search(
    console: Console, /, query: tuple[str, ...], explain: bool, ids: bool, repo: str, as_json: bool, **options: Any
) -> None:
    """Find memories by any of the words, or by meaning.

    "A phrase", prefix*, tag:, type:, file: and branch: must match. NOT before any of them, or a word, excludes it.
    """
    store, text = console.store(repo), " ".join(query)
    with store.one_look():
        hits = store.search(text, **options)
        in_index = not any(options[name] for name in ("episodes", "secret", "forgotten"))
        meant = store.indexing.did_you_mean(text, everywhere=options["everywhere"]) if in_index and not as_json else ""
        if as_json:
            console.json([hit.as_json() for hit in hits])
        elif not hits:
            console.remark(_nothing_found(store, options["everywhere"]))
        elif ids:
            display.say_ids(console, store, [hit.memory for hit in hits], options["everywhere"])
        else:
            console.say("\n".join(line for hit in hits for line in display.hit_lines(console, hit, store, explain)))
        if meant:
            console.remark(f"Did you mean: {one_line(meant, 300)}")
        display.mention_problems(console, store)


def _nothing_found(store: Store, everywhere: bool) -> str:
    if store.caller.agent:  # It may read only its own project.
        return f"Nothing found in {store.repo}; try other words."
    return "Nothing found." if everywhere else f"Nothing found in {store.repo}; try other words, or --all."
