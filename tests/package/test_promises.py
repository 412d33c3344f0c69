import ast
import re
import shutil
import sqlite3
import subprocess
from pathlib import Path

import click

from gitmem import settings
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
    assert listed.keys() == {"Use pnpm", "I like short answers", "My note", "Fix the rounding"}
    decision = listed["Use pnpm"]
    assert (decision["type"], decision["tags"], decision["importance"]) == ("decision", ["tooling"], 0.7)
    assert listed["I like short answers"]["pinned"]
    assert (listed["My note"]["content"], listed["My note"]["extra"]) == ("Written by hand", {"mine": "0123"})
    for query, option in (("ledger", "--all"), ("vault", "--secret"), ("yarn", "--forgotten")):
        assert len(gitmem.found(query, option, "--repo", "acme--shop")) == 1
    assert "Remember: Use pnpm" in gitmem.git("log") and not gitmem.json("status")["problems"]


def test_every_command_has_an_example_and_is_in_the_manual():
    manual = (CHECKOUT / "docs/commands.md").read_text()
    for name, command in commands():
        assert "Example:" in (command.epilog or ""), name
        [row] = [line for line in manual.splitlines() if re.match(rf"\| `{name}(?![\w-])(?! [a-z])", line)] or [None]
        assert row or isinstance(command, click.Group), name
        options = [flag for each in command.params for flag in each.opts + each.secondary_opts if flag[:2] == "--"]
        listed = set(re.findall(r"--[\w-]+", row.split("|")[2])) if row else set()
        assert listed == set(options) - {"--json", "--repo", "--yes"}, name


def test_every_setting_is_in_the_manual():
    manual = (CHECKOUT / "docs/settings.md").read_text()
    for name in settings.NAMES:
        assert f"| `{settings.config_key(name)}` | `GITMEM_{name.upper()}` |" in manual


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"\]\(.*?\)|[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def prose_of(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def test_every_page_is_linked_and_every_link_leads_somewhere():
    readme = (CHECKOUT / "README.md").read_text()
    assert [page.name for page in CHECKOUT.glob("docs/*.md") if f"(docs/{page.name}" not in readme] == []
    broken = []
    for page in [*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*.md"), *CHECKOUT.glob("hooks/*.md")]:
        without_code = re.sub(r"`[^`\n]*`", "", prose_of(page))
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", without_code):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def run_commands(machine, text, remotes):
    """All but those that install the package or never end, which `make test-package` and the viewer's tests cover."""
    blocks = re.findall(r"```sh\n(.*?)```", text, re.DOTALL)
    lines = [line for block in blocks for line in block.splitlines() if re.match(r"gitmem (?!web)", line)]
    script = "\n".join(lines).replace("git@example.com:me/", f"{remotes}/")
    options = {"env": machine.env | {"EDITOR": "true"}, "cwd": machine.project, "stdin": subprocess.DEVNULL}
    done = subprocess.run(["sh", "-ex", "-c", script], capture_output=True, text=True, **options)
    assert done.returncode == 0 and lines, done.stdout + done.stderr
    return done.stdout


def test_the_readmes_commands_and_exchange_are_real(gitmem, tmp_path):
    readme = (CHECKOUT / "README.md").read_text()
    assert "Use pnpm, never npm" in run_commands(gitmem, readme, tmp_path)

    exchange = re.search(r"you: +(.*)\n +agent: +(.*\n.*)\n\n.*\n +(.*)\n +- \[\w+\] (.*)", readme)
    complaint, answer, heading, rule = exchange.groups()
    Agent(gitmem).turn(complaint, re.sub(r"\n +", "\n", answer))
    assert re.search(rf"{re.escape(heading)}\n- \[\w{{6}}\] {re.escape(rule)}", Agent(gitmem).start())


def test_the_guide_leads_to_a_second_machine(machines, tmp_path):
    first, second = machines("first"), machines("second")
    first.git("init", "-q", "--bare", "memories.git", cwd=tmp_path)
    on_first, on_second = (CHECKOUT / "docs/guide.md").read_text().split("On the second")
    run_commands(first, on_first, tmp_path)
    assert "listens on port 8080" in run_commands(second, on_second, tmp_path)
    assert "Use pnpm, never npm" in Agent(second).start()


def test_the_python_example_runs_and_the_reference_matches_store(gitmem, monkeypatch, capsys):
    monkeypatch.setattr("os.environ", gitmem.env)
    manual = (CHECKOUT / "docs/python.md").read_text()
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], {})
    assert "cents" in capsys.readouterr().out
    with gitmem.open() as store:
        assert [name for name in dir(store) if name[0] != "_" and not re.search(rf"[`.]{name}[(`]", manual)] == []
        for row in manual.partition("## Groups")[2].split("\n|")[3:]:
            group, *verbs = re.findall(r"`(\w+)`", row)
            assert [verb for verb in verbs if not hasattr(getattr(store, group), verb)] == [], group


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
