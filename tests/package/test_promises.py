import ast
import re
import shutil
import sqlite3
import subprocess
from pathlib import Path

import click

from gitmem import Store, settings
from gitmem.cli.main import gitmem as root_command
from tests.kit import Agent

CHECKOUT = Path(__file__).parents[2]


def commands(group=root_command, prefix=""):
    context = click.Context(group)
    for name in group.list_commands(context):
        if (command := group.get_command(context, name)) and not command.hidden:
            yield prefix + name, command
            if isinstance(command, click.Group):
                yield from commands(command, f"{name} ")


def test_a_store_of_format_1_opens_whole(gitmem):
    fixture = CHECKOUT / "tests/fixtures/format-1"
    shutil.copytree(fixture / "home", gitmem.home)
    gitmem.git("clone", "-q", "-b", "main", fixture / "store.bundle", gitmem.root, cwd=gitmem.home)
    with sqlite3.connect(gitmem.home / "local/state.db") as database:
        database.executescript((fixture / "state.sql").read_text())
    database.close()

    listed = {memory["title"]: memory for memory in gitmem.json("list", "--all", "--sessions")}
    assert listed.keys() == {"Use pnpm", "I like short answers", "Written by hand", "Fix the rounding"}
    decision = listed["Use pnpm"]
    assert (decision["type"], decision["tags"], decision["importance"]) == ("decision", ["tooling"], 0.7)
    assert listed["I like short answers"]["pinned"] and listed["Written by hand"]["extra"] == {"mine": "0123"}
    for query, option in (("ledger", "--all"), ("vault", "--secret"), ("yarn", "--forgotten")):
        assert len(gitmem.found(query, option, "--repo", "acme--shop")) == 1
    assert "Remember: Use pnpm" in gitmem.git("log") and not gitmem.json("status")["problems"]


def test_every_command_has_an_example_and_is_in_the_manual():
    manual = (CHECKOUT / "docs/commands.md").read_text()
    for name, command in commands():
        assert "Example:" in (command.epilog or ""), name
        [row] = [line for line in manual.splitlines() if re.match(rf"\| `{name}(?![\w-])(?! [a-z])", line)] or [None]
        assert row or isinstance(command, click.Group), name
        options = [max(option.opts, key=len) for option in command.params if isinstance(option, click.Option)]
        assert [option for option in options if option not in (row or "") + " --json --repo --yes"] == [], name


def test_every_setting_is_in_the_manual():
    manual = (CHECKOUT / "docs/settings.md").read_text()
    for name in settings.NAMES:
        assert f"| `{settings.config_key(name)}` | `GITMEM_{name.upper()}` |" in manual


def test_every_page_is_linked_and_every_link_leads_somewhere():
    readme = (CHECKOUT / "README.md").read_text()
    assert [page.name for page in CHECKOUT.glob("docs/*.md") if f"(docs/{page.name}" not in readme] == []
    for page in [CHECKOUT / "README.md", *CHECKOUT.glob("docs/*.md"), *CHECKOUT.glob("hooks/*.md")]:
        prose = re.sub(r"`[^`\n]*`", "", page.read_text())
        assert [link for link in re.findall(r"\]\((?!http)([^)#]+)", prose) if not (page.parent / link).exists()] == []


def test_the_readmes_commands_run(gitmem):
    """All but those that install the package or never end, which `make test-package` and the viewer's tests cover."""
    blocks = re.findall(r"```sh\n(.*?)```", (CHECKOUT / "README.md").read_text(), re.DOTALL)
    lines = [line for block in blocks for line in block.splitlines() if re.match(r"gitmem (?!web)", line)]
    gitmem.git("init", "-q", "--bare", "memories.git", cwd=gitmem.user_home)
    script = "\n".join(lines).replace("git@example.com:me/", f"{gitmem.user_home}/")
    options = {"env": gitmem.env | {"EDITOR": "true"}, "cwd": gitmem.project, "stdin": subprocess.DEVNULL}
    done = subprocess.run(["sh", "-ex", "-c", script], capture_output=True, text=True, **options)
    assert done.returncode == 0 and len(lines) > 5, done.stderr
    gitmem("restore", "use-pnpm")
    assert "pnpm" in Agent(gitmem).ask("add the lodash package with npm")


def test_the_python_examples_run(gitmem, monkeypatch, capsys):
    monkeypatch.setattr("os.environ", gitmem.env)
    manual = (CHECKOUT / "docs/python.md").read_text()
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], {})
    assert "cents" in capsys.readouterr().out
    assert [name for name in vars(Store) if name[0] != "_" and not re.search(rf"[`.]{name}[(`]", manual)] == []


def test_the_in_process_path_imports_nothing_posix_only():
    posix_only = {"fcntl", "pwd", "grp", "termios", "resource", "posix", "pty", "tty"}
    posix_only |= {"getuid", "geteuid", "killpg", "setsid", "fchmod", "statvfs", "SIGKILL", "O_NOFOLLOW"}
    for path in set((CHECKOUT / "gitmem").rglob("*.py")) - set((CHECKOUT / "gitmem/worker").glob("*.py")):
        assert not posix_only.intersection(names_used_on_every_system(ast.parse(path.read_text()))), path


def names_used_on_every_system(node):
    if isinstance(node, ast.If | ast.IfExp) and "sys.platform" in ast.unparse(node.test):
        return
    match node:
        case ast.alias(name=name) | ast.ImportFrom(module=name) | ast.Attribute(attr=name):
            yield name
    for child in ast.iter_child_nodes(node):
        yield from names_used_on_every_system(child)
