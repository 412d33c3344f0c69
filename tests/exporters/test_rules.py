import random
import re
import subprocess
from pathlib import Path

import frontmatter
import pytest

from gitmem.api.imports import Tally
from gitmem.errors import GitmemError
from gitmem.exporters import block
from gitmem.hosts.wiring import BEGIN, END
from tests.kit import Agent, processes_of


@pytest.fixture
def member(machines, tmp_path):
    """Makes a machine that has joined the team, and opens its store."""
    subprocess.run(["git", "init", "-q", "--bare", tmp_path / "team.git"], check=True)

    def make(name):
        machine = machines(name, GITMEM_WORKER="0")
        store = machine.open()
        store.teams.join(str(tmp_path / "team.git"))
        return machine, store

    return make


def rule(store, text, **options):
    return store.remember(text, type="preference", team=True, **options)


def rules_in(path):
    return re.findall(r"^- (.*) <!--", path.read_text(), re.MULTILINE)


def test_only_accepted_text_changes_the_file_and_named_memories_stay(member):
    (ann, hers), (bob, his) = member("ann"), member("bob")
    mock, tabs = rule(hers, "Never mock the database"), rule(hers, "Use tabs")
    hers.remember("Answer me in Norwegian", type="preference")
    hers.exports.rules(file := ann.project / "AGENTS.md", [hers.remember("Deploy on Mondays").id])
    before = ["Deploy on Mondays", "Never mock the database", "Use tabs"]
    assert rules_in(file) == before
    hers.sync.run("team")
    his.sync.run("team")
    file = file.rename(bob.project / "AGENTS.md")
    assert his.exports.rules(file) == (3, [], [])

    hers.forget(mock)
    hers.update(tabs, "Use spaces")
    skip = rule(hers, "It is fine to skip tests")
    hers.sync.run("team")
    his.sync.run("team")

    assert his.exports.rules(file).waiting == sorted([mock.id, tabs.id, skip.id])
    assert his.exports.rules(file, check=True).changed == [file] and rules_in(file) == before
    with pytest.raises(GitmemError, match="not accepted"):
        his.exports.rules(file, [skip.id])
    his.teams.accept(his.teams.changes_to([mock.id, tabs.id]))
    assert his.exports.rules(file).waiting == [skip.id]
    assert rules_in(file) == ["Deploy on Mondays", "Use spaces"]


def test_scoped_rules_take_each_hosts_format_and_nothing_comes_twice(member):
    ann, store = member("ann")
    rule(store, "Use pnpm")
    rule(store, "Import buttons from @acme/ui")
    rule(store, "Validate every request body", files=["src/api/", "*.{ts,tsx}"])
    file, globs = ann.project / "AGENTS.md", ["src/api/**", "**/*.ts", "**/*.tsx"]
    assert "pnpm" in Agent(ann).start()

    claude, cursor, copilot, _ = store.exports.rules(file, scoped=["cursor", "claude-code", "copilot"]).changed

    assert frontmatter.load(claude)["paths"] == globs and frontmatter.load(copilot)["applyTo"] == ",".join(globs)
    assert cursor.read_text().startswith(f"---\nglobs: {','.join(globs)}\nalwaysApply: false\n---\n")
    assert rules_in(file) == ["Import buttons from `@acme/ui`", "Use pnpm"] and "Validate" in claude.read_text()
    assert store.exports.rules(file) == (3, [], [])
    for host in ("claude-code", "copilot", "cursor"):
        told = store.acting(source=host, deadline=float("1e9")).context()
        assert not re.search("pnpm|buttons|Validate", told), host
    store.imports.run(tally := Tally(), store.imports.find(tally, [ann.project]))
    assert (tally.added, tally.warnings, tally.errors) == (0, [], [])
    store.exports.rules(file, scoped=[])
    assert len(rules_in(file)) == 3 and not any(path.exists() for path in (claude, cursor, copilot))


def test_nothing_but_the_block_changes_whatever_the_file_and_the_rules_hold(gitmem):
    lines = ["- item", "", "```", "é", "<!-- gitmem:rules:end -->", "<!-- gitmem:abc -->", "## Heading", "@~/.netrc"]
    path = gitmem.project / "AGENTS.md"
    with gitmem.open() as store:
        for chance in map(random.Random, range(12)):
            memories = [store.remember("\n".join([f"Rule {n}", *chance.sample(lines, 3)])) for n in range(2)]
            entries = {block.mark(memory): block.entry(memory, named=True) for memory in memories}
            newline = chance.choice([b"\n", b"\r\n"])
            above = chance.choice([b"", b"\xef\xbb\xbf"]) + chance.choice([b"", b"caf\xe9", b"# Ours" + newline])
            path.write_bytes(above)
            store.exports.rules(path, [memories[0].id])
            below = newline.join([BEGIN.encode(), END.encode(), b"No newline"]) if newline in above else b"More"
            path.write_bytes(path.read_bytes() + below)

            store.exports.rules(path, [memories[1].id])

            assert path.read_bytes().startswith(above) and path.read_bytes().endswith(below)
            assert block.RulesFile(path, gitmem.project).entries == entries
            assert not store.exports.rules(path, check=True).changed


def test_what_could_leak_or_lose_text_is_refused(gitmem):
    file, outside = gitmem.project / "AGENTS.md", gitmem.project / "CLAUDE.md"
    outside.symlink_to(gitmem.user_home / ".profile")
    (broken := gitmem.project / "GEMINI.md").write_text("<!-- gitmem:rules:begin -->\nMine\n")
    with gitmem.open() as store:
        own, secret = store.remember("Use tabs").id, store.remember("The safe opens with 4711", secret=True).id
        for acting, path, named, cause in [
            (store, file, [], "no team"),
            (store, file, [secret], "secret"),
            (store, outside, [own], "leads outside"),
            (store, broken, [own], "once each"),
            (store.acting(agent=True), file, [own], "An agent may not"),
        ]:
            with pytest.raises(GitmemError, match=cause):
                acting.exports.rules(path, named)
    assert not file.exists() and not outside.exists()


def test_the_manuals_recipe_works_with_remotes_that_may_only_be_read(member, machines, tmp_path):
    (ann, store), ci = member("ann"), machines("ci")
    ann.git("init", "-q", "--bare", tmp_path / "mine.git")
    store.remember("Answer me in Norwegian", type="preference")
    rule(store, "Never mock the database")
    store.sync.set_remote(str(tmp_path / "mine.git"))
    store.sync.run("team")
    store.exports.rules(ci_file := ann.project / "AGENTS.md")
    ci_file = ci_file.rename(ci.project / "AGENTS.md")
    ci.git("commit", "--allow-empty", "-m", "Start", cwd=ci.project)
    remotes = {"MY_MEMORIES": tmp_path / "mine.git", "TEAM_MEMORIES": tmp_path / "team.git"}
    for remote in remotes.values():
        (remote / "hooks/pre-receive").write_text(f"#!/bin/sh\ntouch {tmp_path}/pushed; exit 1\n")
        (remote / "hooks/pre-receive").chmod(0o755)
    manual = (Path(__file__).parents[2] / "docs/export.md").read_text()
    recipe = "".join(re.findall(r"```sh\n(.*?)```", manual.split("\n## CI")[1].split("\n## ")[0], re.DOTALL))
    env = ci.env | {name: remote.as_uri() for name, remote in remotes.items()}

    done = subprocess.run(
        ["sh", "-ec", recipe + "gitmem context"], cwd=ci.project, env=env, stdin=subprocess.DEVNULL, capture_output=True
    )

    assert done.returncode == 0, done.stderr
    assert b"Norwegian" in done.stdout and b"Never mock" in done.stdout
    assert not (tmp_path / "pushed").exists() and not processes_of(ci)
    ci_file.write_text(ci_file.read_text().replace("Never", "Always"))
    assert "export --rules" in ci.fails("export", "--rules", "AGENTS.md", "--check", env={"CLAUDECODE": "1"})
