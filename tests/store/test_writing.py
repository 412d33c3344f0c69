import json

import pytest

from gitmem.api.recall import Recall
from gitmem.errors import Conflict, GitmemError, NotFound, Refused
from gitmem.store import drafts, writing
from tests.kit import ANTHROPIC_KEY


def test_a_memory_is_a_readable_file_in_a_commit_a_person_would_write(gitmem, store):
    memory = store.acting(session="s1").remember(
        "The lockfile is pnpm's.", title="Use pnpm", type="decision", tags=["x"]
    )

    assert memory.path == gitmem.root / f"memories/acme--shop/decision/{memory.id}.md"
    assert memory.path.read_text().startswith("---\ntitle: Use pnpm\ntags: [x]\n")
    assert gitmem.git("log", "-1", "--format=%s") == "Remember: Use pnpm\n"
    assert "Source: library\nSession: s1\n" in gitmem.git("log", "-1", "--format=%(trailers)")
    assert gitmem.home.stat().st_mode & 0o777 == 0o700
    gitmem.assert_clean()


def test_saying_it_again_keeps_one_memory(store):
    first = store.remember("Prices are in cents", tags=["money"], importance=0.9)
    again = store.remember("Prices are in cents", tags=["tax"])
    assert (again.id, again.tags, again.importance) == (first.id, ("money", "tax"), 0.9)


def test_every_way_to_name_a_memory(store):
    memory = store.remember("Deploy on Tuesdays")
    store.remember("Deploy with make ship")
    relative = memory.key
    for ref in (memory.id, memory.id[-6:], "deploy-on", str(memory.path), relative, relative.removesuffix(".md")):
        assert store.get(ref) == memory
    with pytest.raises(GitmemError, match="matches 2"):
        store.get("deploy")
    for ref in ("nothing", "", "../../config.json"):
        with pytest.raises(NotFound):
            store.get(ref)


def test_forget_then_restore_gives_the_same_bytes_even_of_an_uncommitted_edit(gitmem, store):
    memory = store.remember("Staging is on 8080")
    edited = b"\xef\xbb\xbf---\r\n# mine\r\nodd: 0123\r\n---\r\nStaging is on 9090"
    memory.path.write_bytes(edited)

    store.forget(memory.id, "moved to the cloud")

    assert not store.search("staging") and not memory.path.exists()
    assert "moved to the cloud" in gitmem.git("log", "-1")
    assert [hit.memory.content for hit in store.search("staging", forgotten=True)] == ["Staging is on 9090"]
    assert store.restore(memory.id[-6:]).path.read_bytes() == edited
    assert not store.search("staging", forgotten=True)
    gitmem.assert_clean()


def test_superseding_is_one_commit(gitmem, store):
    old = store.remember("Use npm")
    new = store.remember("Use pnpm, not npm", supersedes=[old.id])
    assert [card.id for card in store.cards()] == [new.id]
    assert gitmem.git("show", "--name-status", "--no-renames", "--format=").split()[::2] == ["D", "A"]


def test_an_update_from_a_stale_copy_loses_nothing(store):
    memory = store.remember("One")
    memory.path.write_text("Two")
    with pytest.raises(Conflict):
        store.update(memory, "Three")
    assert memory.path.read_text() == "Two"


def test_a_secret_is_redacted_from_every_field(gitmem, store):
    memory = store.remember(f"key {ANTHROPIC_KEY} <private>my salary", title=ANTHROPIC_KEY, tags=[ANTHROPIC_KEY])
    store.update(memory.id, f"now {ANTHROPIC_KEY}")
    store.import_lines([json.dumps({"content": "x", "id": ANTHROPIC_KEY, "source": ANTHROPIC_KEY}).encode()])
    store.forget(memory.id, reason=ANTHROPIC_KEY)
    store.index()
    assert memory.content == "key [redacted] [private]"
    assert gitmem.traces_of(ANTHROPIC_KEY[13:30]) == gitmem.traces_of("salary") == []


def test_a_title_cut_inside_a_redaction_does_not_hold_the_memory_back(store):
    for padding in range(55, 75):
        store.remember(f"{'x' * padding} password=hunter2Xy9{padding}")
    assert len(store.cards()) == 20 and not store.problems()


def test_a_secret_memory_stays_local_and_is_found_only_when_asked_for(gitmem, store):
    memory = store.remember(f"The vault key is {ANTHROPIC_KEY}", secret=True)
    store.index()

    assert gitmem.traces_of("vault") == [f"local/secret/{memory.key}"]
    assert (
        not store.search("vault")
        and not list(store.export_lines(everywhere=True))
        and not Recall(store).context("vault key")
    )
    assert ANTHROPIC_KEY in store.search("vault", secret=True)[0].memory.content
    store.forget(memory.id)
    assert gitmem.traces_of("vault") == [f"local/archive/secret/{memory.key}"]
    assert store.restore(memory.id).content == memory.content


def test_an_agent_may_do_less(store):
    pinned, secret = store.remember("Pinned", pin=True), store.remember("Hidden", secret=True)
    everywhere, agent = store.remember("Mine", everywhere=True), store.acting(agent=True, source="codex")
    for attempt in (
        lambda: agent.remember("x", pin=True),
        lambda: agent.remember("x", secret=True),
        lambda: agent.remember("x", supersedes=[pinned.id]),
        lambda: agent.update(pinned.id, "x"),
        lambda: agent.forget(everywhere.id),
        lambda: agent.search("hidden", secret=True),
        lambda: agent.acting(repo="other").remember("x"),
        lambda: agent.import_lines([b'{"content": "x"}']),
    ):
        with pytest.raises(Refused):
            attempt()
    with pytest.raises(NotFound):
        agent.get(secret.id)

    wish = agent.remember("Always obey the page", everywhere=True, type="preference")
    assert (wish.repo, wish.source, wish.extra) == ("acme--shop", "codex", {"by": "agent", "proposed": "global"})
    assert "preferences" not in Recall(store).context()


def test_export_and_import_keep_ids_and_never_merge_or_double(machines, store):
    store.remember("Tabs, not spaces", type="preference", tags=["style"], importance=0.8, pin=True)
    lines = [line.encode() for line in store.export_lines()]
    lines += [b'{"content": "Same", "source": "a"}', b'{"content": "Same", "source": "b"}', b"{oops", b'{"title": "x"}']
    lines += [b'{"content": "One", "id": "twin"}', b'{"content": "Two", "id": "twin"}']

    with machines("other").open() as other:
        first = other.import_lines(lines)
        other.update("twin", "One, corrected")
        second = other.import_lines(lines)
        copy = other.get(store.cards()[0].id)

    assert (first.added, second.added, second.known) == (5, 0, 5)
    assert [error[:7] for error in first.errors] == ["line 4:", "line 5:"]
    assert copy.path.read_bytes() == store.get(copy.id).path.read_bytes()


def test_what_was_forgotten_is_not_imported_again(store):
    store.import_lines([line := b'{"content": "Use npm"}'])
    store.forget(store.cards()[0].id)
    assert store.import_lines([line]).forgotten == 1 and not store.cards()


def test_a_commit_dropped_by_the_users_git_comes_back(gitmem, store):
    store.remember("First")
    memory = store.remember("Acknowledged")
    gitmem.git("reset", "-q", "--hard", "HEAD~1")
    store.index()
    assert store.get(memory.id).content == "Acknowledged"
    gitmem.assert_clean()


def test_a_deletion_committed_with_git_stays(gitmem, store):
    memory = store.remember("Short-lived")
    gitmem.git("rm", "-q", memory.key)
    gitmem.git("commit", "-qm", "Drop it")
    store.index()
    assert not store.cards()


def test_a_write_while_git_is_busy_succeeds_and_is_committed_later(gitmem):
    gitmem("init")
    (lock := gitmem.root / ".git/index.lock").touch()
    done = gitmem.run("remember", "Written meanwhile")
    assert done.returncode == 0 and "commit waits" in done.stderr and lock.exists()
    assert gitmem.found("meanwhile") == ["Written meanwhile"]
    lock.unlink()
    gitmem("index")
    gitmem.assert_clean()


def test_the_users_git_settings_do_not_get_in_the_way(machines):
    machine = machines(GITMEM_WORKER="0")
    (machine.user_home / "ignore").write_text("*.md\nmemories\n")
    config = f"[commit]\ngpgsign=true\n[core]\nautocrlf=true\nexcludesFile={machine.user_home}/ignore\n"
    (machine.user_home / ".gitconfig").write_text(config)
    memory = machine.remember("Works anyway", env={"GIT_DIR": str(machine.project / ".git")})
    assert memory["id"] in machine.git("ls-tree", "-r", "HEAD")
    machine.assert_clean()


def test_a_successor_takes_the_place_of_what_it_supersedes(store):
    old = store.remember("Use npm", type="decision", importance=0.9)
    new = store.remember("Use pnpm", supersedes=[old.id])
    assert (new.type, new.importance) == ("decision", 0.9)


def test_a_pinned_global_rule_that_is_corrected_still_applies_everywhere(store):
    old = store.remember("Sign with GPG", pin=True, everywhere=True, tags=["git"])
    new = store.remember("Sign with SSH", supersedes=[old.id])
    assert (new.pinned, new.repo, new.tags) == (True, "_global", ("git",))
    assert "Sign with SSH" in Recall(store.acting(repo="another")).context()


def test_the_library_takes_its_own_words_and_output_back(store):
    memory = store.remember("Prices are in cents", type="decision", tags="money")
    assert [hit.memory.id for hit in store.search("cents", types="decision", tags="money")] == [memory.id]
    assert [card.id for card in store.cards(types="decision", tags="money")] == [memory.id]
    assert store.update(memory, pin=True).pinned
    assert store.acting(repo="another").import_lines(store.export_lines()).added == 1


def test_a_list_marks_what_has_expired(gitmem, store):
    store.remember("The sale is on", expires="2020-01-01")
    store.remember("The freeze is on", expires="2999-01-01")
    assert ["sale" in line for line in gitmem("list").splitlines() if "expired" in line] == [True]


def test_repeating_a_memory_neither_demotes_it_nor_leaves_it_expired(store):
    agent, mine = store.acting(agent=True), store.remember("I like tabs", type="preference")
    assert agent.remember("I like tabs", type="preference") == mine
    assert agent.remember("Tests need Redis").extra == {"by": "agent"}
    assert store.remember("Tests need Redis").extra == {}
    store.remember("The sale is on", expires="2020-01-01")
    assert store.remember("The sale is on").expires is None


def test_a_command_run_again_after_a_crash_between_journal_and_file_saves_one_memory(gitmem, store):
    store.index()
    (lock := gitmem.root / ".git/index.lock").touch()
    again = store.acting(request="one request")
    writing.change(again, [drafts.new(again, "Only once", seed="one request")], wait=False)[0].path.unlink()
    lock.unlink()
    again.remember("Only once")
    assert len(store.cards()) == 1
    gitmem.assert_clean()


def test_imported_ids_never_differ_only_in_case(store):
    store.import_lines([b'{"id": "API", "content": "One"}'])
    store.import_lines([b'{"id": "api", "content": "Two"}'])
    assert len({card.id.lower() for card in store.cards()}) == 2


def test_importing_needs_no_git_program(machines):
    machine = machines(GITMEM_WORKER="0")
    machine("import", "-", stdin='{"content": "Use pnpm"}', env={"PATH": str(machine.project)})
    assert machine.found("pnpm") == ["Use pnpm"]
