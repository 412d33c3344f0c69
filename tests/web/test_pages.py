import pytest

from benchmarks.viewer import STATIC, measure
from tests.kit import Agent
from tests.web.viewing import address, viewer


def edit(web, memory, **changes):
    fields = {"content": memory.content, "type": memory.type, "revision": memory.revision}
    return web.post(f"{address(memory)}/edit", **fields | changes)


def decide(web, memory, action):
    cards = web.get("/review", full=1).body.split('<form class="card item"')
    card = next(card for card in cards if f"{memory.key} " in card)
    return web.post("/review", item=card.split('name="item" value="')[1].partition('"')[0], action=action)


def test_search_marks_the_match_and_filters_narrow_it(web):
    web.store.remember("Kafka topics keep a week", type="decision", tags=["Queue"])
    web.store.remember("Kafka needs three brokers")
    web.store.acting(repo="other").remember("Kafka is banned here")

    assert "<mark>Kafka</mark> topics" in web.get("/", q="kafka").body
    assert len(web.get("/", q="kafka").titles) == len(web.get("/", q="ka").titles) == 2
    assert web.get("/", q="kafka", type="decision").titles == ["Kafka topics keep a week"]
    assert web.get("/", tag="queue").titles == ["Kafka topics keep a week"]
    assert web.get("/", q="kafka", repo="other").titles == ["Kafka is banned here"]
    assert "Nothing matches" in web.get("/", q="kafka", store="nobody").text


def test_pages_hold_every_memory_once(web):
    web.store.acting(repo="many").import_lines(b'{"content": "Note %d"}' % number for number in range(45))

    for query in ({}, {"q": "note"}):
        titles = [title for page in range(1, 6) for title in web.get("/", repo="many", page=page, **query).titles]
        assert sorted(titles) == sorted(f"Note {number}" for number in range(45))
    assert web.get("/", page="x").status == 400


def test_a_memory_shows_its_files_relatives_and_history(web):
    (source := web.machine.project / "tax.py").write_text("def round_tax(): ...")
    memory = web.store.remember("Tax is rounded per line\n\nSee `round_tax`.", files=["tax.py"], tags=["tax"])
    web.store.remember("Tax rates come from a table", tags=["tax"])
    web.store.update(memory, "Tax is rounded per line\n\nSee `round_tax`, **always**.")
    assert 'class="badge fresh"' in web.get(address(memory)).body
    source.write_text("def other(): ...")

    page = web.get(address(memory), full=1)

    assert "<strong>always</strong>" in page.body
    assert "no longer has round_tax" in page.text
    assert "Tax rates come from a table" in page.text
    assert "<del>See `round_tax`.</del><ins>See `round_tax`, **always**.</ins>" in page.body
    web.post(f"{address(memory)}/restore", commit=page.field("commit"))
    assert web.store.get(memory.id).content == memory.content


def test_an_edit_changes_only_what_was_changed(web):
    path = web.machine.write("acme--shop/fact/by hand é.md", "---\n# mine\nowner: ops\n---\nLogs go to stdout\n")
    page = "/memories/personal/acme--shop/fact/by%20hand%20%C3%A9/edit"

    web.post(page, content="Logs go to stderr\r\n", type="fact", revision=web.get(page).field("revision"))

    assert path.read_text() == "---\n# mine\nowner: ops\n---\nLogs go to stderr\n"
    web.machine.assert_clean()


def test_a_retyped_memory_is_found_at_its_old_address(web):
    memory = web.store.remember("Queues are drained on Fridays")

    assert "Saved." in edit(web, memory, type="decision", tags="a, b", importance="0.8").text

    changed = web.store.get(memory.id)
    assert (changed.type, changed.tags, changed.importance) == ("decision", ("a", "b"), 0.8)
    assert web.get(address(memory)).headers["location"].startswith(address(changed))


def test_saving_over_a_changed_file_loses_neither_version(web):
    memory = web.store.remember("The cache lasts one hour")
    memory.path.write_text(theirs := memory.path.read_text().replace("one hour", "two hours"))

    clash = edit(web, memory, content="The cache lasts a day")

    assert clash.status == 409
    assert "<del>The cache lasts two hours</del>" in clash.body
    assert "The cache lasts a day</textarea>" in clash.body
    assert memory.path.read_text() == theirs
    edit(web, memory, content="The cache lasts a day", revision=clash.field("revision"))
    assert web.store.get(memory.id).content == "The cache lasts a day"
    assert "+The cache lasts two hours" in web.machine.git("log", "-p", "--", memory.key)


def test_text_typed_for_a_memory_forgotten_meanwhile_is_kept(web):
    memory = web.store.forget(web.store.remember("Builds take a minute").id)

    assert "Builds take an hour</textarea>" in edit(web, memory, content="Builds take an hour").body


def test_pin_forget_and_restore(web):
    web.post("/new", content="Releases are tagged by date", place="global")
    memory = web.store.search("releases tagged")[0].memory
    web.post(f"{address(memory)}/pin", pinned="1")
    pinned = memory.path.read_bytes()
    assert (memory.repo, web.store.get(memory.id).pinned) == ("_global", True)

    assert "This memory is forgotten" in web.post(f"{address(memory)}/forget", reason="Outdated").text
    assert memory.title not in web.get("/").titles
    assert memory.title in web.get("/forgotten", full=1).titles
    assert web.get("/forgotten", full=1, q="releases").titles == [memory.title]

    web.post(f"{address(memory)}/restore")
    assert memory.path.read_bytes() == pinned


def test_share_moves_a_memory_to_the_team(web):
    web.machine.git("init", "-q", "--bare", remote := web.machine.user_home / "team.git")
    web.machine("team", "join", remote, "--name", "crew")
    memory = web.store.remember("Reviews need two approvals")

    page = web.post(f"{address(memory)}/share", team=web.get(address(memory)).field("team"))

    assert "from team crew" in page.text
    assert web.get("/", store="crew").titles == [memory.title]
    assert "synced" in web.get("/overview").text


def test_gates_apply_and_a_refused_text_is_kept(web):
    memory, gate = web.store.remember("Backups run nightly"), [{"command": "echo Not today >&2; exit 1"}]
    web.machine.configure(hooks={"preStore": gate, "preForget": gate, "preRecall": gate})
    answers = [edit(web, memory, content="Backups run weekly"), web.post(f"{address(memory)}/forget")]
    answers += [
        web.post(f"{address(memory)}/pin", pinned="1"),
        web.get("/", q="backups"),
        web.post("/new", content="x"),
    ]
    web.machine.configure()

    assert all(answer.status == 403 and "Not today" in answer.text for answer in answers)
    assert "Backups run weekly</textarea>" in answers[0].body
    assert web.store.get(memory.id) == memory


def test_a_session_shows_what_it_learned_and_was_told_and_can_be_undone(web):
    web.store.remember("Thumbnails are cropped by the imgproxy sidecar")
    agent = Agent(web.machine)
    told = agent.turn("Why are thumbnails cropped by imgproxy?")
    lesson = web.store.acting(session=agent.session).remember("Sidecars restart with their pod")

    for page in (web.get("/sessions"), web.get(f"/sessions/{agent.session}", full=1)):
        for fact in ("Why are thumbnails", lesson.title, "imgproxy sidecar", "matched ", f"{len(told):,} characters"):
            assert fact in page.text

    web.store.remember("Avatars are cached by varnish")
    told += agent.ask("Are avatars cached by varnish?")
    assert f"{len(told):,} characters" in web.get("/sessions").text

    assert "Undone: 2 memories removed." in web.post("/undo", session=agent.session).text
    assert not lesson.path.exists()


def test_review_decisions(web):
    belief = web.store.remember("The admin app needs Node 22", type="belief")
    old = web.store.remember("The gateway listens on port 8080")
    web.store.update(old, created="2020-01-01")
    new = web.store.remember("The gateway listens on port 9090")

    assert belief.title not in decide(web, belief, "keep").titles
    decide(web, new, "replace")

    assert web.store.get(belief.id).type != "belief"
    assert not old.path.exists()
    assert web.post("/review", item="belief gone", action="forget").status == 409


def test_the_queue_follows_the_code_at_once_and_a_decision_needs_both_texts_unchanged(web):
    (code := web.machine.project / "pool.py").write_text("LIMIT = 20")
    tied = web.store.remember("LIMIT in pool.py is 20")
    old = web.store.update(web.store.remember("The mailer listens on port 8080"), created="2020-01-01")
    new = web.store.remember("The mailer listens on port 9090")
    shown = web.get("/review", full=1)
    assert shown.titles[0] == new.title and tied.title not in shown.titles

    code.write_text("LIMIT = 50")
    assert tied.title in web.get("/review", full=1).titles

    web.store.update(old, "The mailer listens on port 7070")
    assert web.post("/review", item=shown.field("item"), action="replace").status == 409
    assert old.path.exists()


@pytest.mark.parametrize(
    "header", ["created: 0001-01-01", "created: 9999-12-31", "session: a/../b?c#d", "tags: ['<b>']"]
)
def test_odd_front_matter_breaks_no_page(web, header):
    web.machine.write("acme--shop/fact/odd.md", f"---\n{header}\n---\nOdd one\n")

    for path in ("/", "/sessions", "/overview", "/memories/personal/acme--shop/fact/odd"):
        assert web.get(path, full=1).status == 200


def test_outside_a_project_every_repo_is_shown(web):
    web.store.remember("Seen from anywhere")

    with viewer(web.machine, cwd=web.machine.user_home) as elsewhere:
        assert elsewhere.get("/", q="anywhere").titles == ["Seen from anywhere"]


def test_the_benchmark_still_finds_its_views(web):
    web.store.remember("Something to measure")

    assert len(measure(web.machine.env, web.machine.project, rounds=1)[STATIC]) == 1
