"""`gitmem web`: the viewer."""

import click

from gitmem.cli.console import Console, example


@click.command(epilog=example("gitmem web", "gitmem web --port 7420 --no-browser"))
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="Listen here, not on a free port.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@click.pass_obj
def web(console: Console, port: int, no_browser: bool) -> None:
    """See and correct what the agents know, in a browser.

    It listens on 127.0.0.1 until Ctrl-C. The printed address is the key to your memories; keep it to yourself.
    """
    console.require_user("open the viewer")
    from gitmem.web.server import serve  # Late: `gitmem --help` should not wait for the web libraries.

    def announce(url: str) -> None:
        console.say(url)
        console.stdout.flush()
        console.remark("The viewer is running; press Ctrl-C to stop it.")

    serve(console.store().acting(source="web"), port, announce, browser=not no_browser)
