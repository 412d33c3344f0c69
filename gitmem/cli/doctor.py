"""`gitmem doctor`."""

import click

from gitmem.cli.console import Console, example


@click.command(epilog=example("gitmem doctor"))
@click.pass_obj
def doctor(console: Console) -> int:
    """Check that everything works, and say how to mend what does not."""
    from gitmem.session.trouble import urgent

    found = urgent(console.store(catch_up=False))
    console.say("\n".join(found) or "Nothing is wrong.")
    return 1 if found else 0
