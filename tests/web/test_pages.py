import json
import re

import pytest

from benchmarks.viewer import STATIC, measure
from tests.kit import ANTHROPIC_KEY, Agent, Machine
from tests.web.viewing import address, viewer


def edit(web, memory, **changes):
    fields = {"content": memory.content, "type": memory.type, "revision": memory.revision}
    return web.post(f"{address(memory)}/edit", **fields | changes)


def review_item(web, memory, **query):
    """The queue's card that opens with this memory, and its key."""
    cards = web.get("/review", full=1, **query).text.split('<article class="card item"')[1:]
    card = next(card for card in cards if memory.title in card.partition("</h")[0].partition("The other")[0])
    return card, card.split('name="item" value="')[1].partition('"')[0]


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

    for query, pages in (("", 3), ("note", 5)):
        titles = [title for page in range(pages) for title in web.get("/", repo="many", page=page + 1, q=query).titles]
        assert sorted(titles) == sorted(f"Note {number}" for number in range(45))
    assert web.get("/", page="x").status == 400


def test_a_memory_shows_its_files_relatives_and_history(web):
    (source := web.machine.project / "tax.py").write_text("def round_tax(): ...")
    memory = web.store.remember("Tax is rounded per line\n\nSee `round_tax`.", files=["tax.py"], tags=["tax"])
    web.store.remember("Tax rates come from a table", tags=["tax"])
    web.store.update(memory, "Tax is rounded per line\n\nSee `round_tax`, **always**.")
    citing = web.store.remember("Refunds\n\nAs in [[Tax is rounded per line|the tax rule]].")
    assert web.get(address(citing)).link("the tax rule").startswith(address(memory))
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

    web.post(page, content="Logs go to stderr\r\n", type="fact", revision=web.follow(web.get(page)).field("revision"))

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


def test_pin_forget_and_restore(web):
    web.post("/new", content="Releases are tagged by date", place="personal/_global")
    memory = web.store.search("releases tagged")[0].memory
    web.post(f"{address(memory)}/pin", on="1")
    pinned = memory.path.read_bytes()
    assert (memory.repo, web.store.get(memory.id).pinned) == ("_global", True)

    assert "just now</time> (Outdated)" in web.post(f"{address(memory)}/forget", reason="Outdated").text
    assert "just now</time>: Outdated" in web.get("/forgotten").text
    assert memory.title not in web.get("/").titles
    assert memory.title in web.get("/forgotten").titles
    assert web.get("/forgotten", q="releases").titles == [memory.title]

    web.post(f"{address(memory)}/restore")
    assert memory.path.read_bytes() == pinned


def test_gates_apply_and_a_refused_text_is_kept(web):
    memory, gate = web.store.remember("Backups run nightly"), [{"command": "echo Not today >&2; exit 1"}]
    web.machine.configure(hooks={"preStore": gate, "preForget": gate, "preRecall": gate})
    answers = [edit(web, memory, content="Backups run weekly"), web.post(f"{address(memory)}/forget")]
    answers += [
        web.post(f"{address(memory)}/pin", on="1"),
        web.get("/", q="backups"),
        web.post("/new", content="x"),
    ]
    web.machine.configure()

    assert all(answer.status == 403 and "Not today" in answer.text for answer in answers)
    assert "Backups run weekly</textarea>" in answers[0].body
    assert web.store.get(memory.id) == memory


def test_the_query_syntax_and_a_misspelling(web):
    web.store.remember("Invoices are mailed on Mondays", tags=["billing"])
    web.store.remember("Mailed parcels carry invoices")

    assert web.get("/", q='"invoices are mailed"').titles == ["Invoices are mailed on Mondays"]
    assert web.get("/", q="invoices NOT mondays").titles == ["Mailed parcels carry invoices"]
    assert web.get("/", q="invoic* tag:billing").titles == ["Invoices are mailed on Mondays"]
    assert "q=invoices" in web.get("/", q="invioces").link("invoices</a>?")


def test_every_tag_is_offered_and_states_filter(web):
    store = web.store.acting(repo="tagged")
    store.remember("Of many colours", tags=[f"hue{number}" for number in range(45)], pin=True)
    store.remember("Of faded colours", expires="2020-01-01")

    assert web.get("/", repo="tagged").body.count('<option value="hue') == 45
    assert web.get("/", repo="tagged", only="expired").titles == ["Of faded colours"]
    for query in ("", "colours"):
        assert web.get("/", repo="tagged", only="pinned", q=query).titles == ["Of many colours"]


def test_lists_tags_and_totals_follow_an_edit_by_hand_at_once(web):
    for tag, type in (("early", "fact"), ("late", "decision")):
        path = web.machine.write(f"edited/{type}/note.md", f"---\ntags: [{tag}]\n---\nComes {tag}\n")
        listed, overview = web.get("/", repo="edited"), web.get("/overview", repo="edited")
        path.unlink()

        assert listed.titles == [f"Comes {tag}"]
        assert re.findall('<option value="(early|late)"', listed.body) == [tag]
        assert re.findall(r'data-type="(\w+)" href', overview.body) == [type]


def test_filters_and_the_page_come_along(web):
    store = web.store.acting(repo="unsure")
    store.import_lines(b'{"content": "Hunch %s", "type": "belief"}' % (word * 4).encode() for word in "abcdefghijkl")
    page = web.get("/review", repo="unsure", page=2, full=1)
    decide = re.search(r'action="(/decide[^"]*)"', page.text)[1]

    after = web.post(decide, item=page.field("item"), action="forget")

    assert ("Page 2" in after.text, len(after.titles)) == (True, 1)
    assert len(web.post(decide, item=after.field("item"), action="forget").titles) == 10
    forgotten = web.get(web.get("/", repo="unsure", type="belief").link("Forgotten"))
    assert len(forgotten.titles) == 2
    assert "/forgotten?repo=unsure&type=belief" in web.get(forgotten.link("Hunch")).link("← Forgotten")
    assert "example.invalid" not in web.get("/new", back="//example.invalid/").body


@pytest.mark.parametrize("new_name", ["decision/moved.md", "fact/renamed.md"])
def test_a_form_follows_its_file(web, new_name):
    old = web.machine.write("moving/fact/moved.md", f"Moves to {new_name}\n")
    form = web.follow(web.get("/memories/personal/moving/fact/moved/edit"))
    new = web.machine.write(f"moving/{new_name}", old.read_text())
    old.unlink()

    hidden = {name: form.field(name) for name in ("revision", "digest")}
    assert web.post("/memories/personal/moving/fact/moved/edit", content="Arrived", **hidden).notice == "Saved."

    assert (new.read_text(), old.exists()) == ("Arrived\n", False)
    new.unlink()


def test_a_broken_header_is_named_and_the_text_waits(web):
    memory = web.store.remember("Tokens last an hour")
    whole = memory.path.read_text()
    memory.path.write_text(whole.replace("source:", "tags: [a\nsource:"))

    form = edit(web, memory, content="Tokens last a day")

    assert re.search(rf"{memory.id}.md:\d+: ", form.text) and "Tokens last a day</textarea>" in form.body
    assert f'action="{address(memory)}/edit' in form.body
    memory.path.write_text(whole)
    assert edit(web, memory, content="Tokens last a day", revision=form.field("revision")).notice == "Saved."


def test_text_typed_for_a_memory_forgotten_meanwhile_keeps_its_place(web):
    memory = web.store.forget(web.store.acting(repo="lonely").remember("Builds take a minute").id)

    form = edit(web, memory, content="Builds take an hour")

    assert "Builds take an hour</textarea>" in form.body and 'value="personal/lonely" selected' in form.body
    web.post("/new", content="Builds take an hour", place="personal/lonely")
    assert web.get("/", repo="lonely").titles == ["Builds take an hour"]


def test_a_held_back_edit_is_not_said_to_be_in_history(web):
    memory = web.store.remember("Mail goes through the relay")
    web.machine.configure(hooks={"preStore": [{"command": "! grep -q smuggled"}]})
    memory.path.write_text(memory.path.read_text() + "smuggled\n")
    pages = [edit(web, memory, content="Mail goes direct"), web.get(address(memory))]
    pages.append(web.post(f"{address(memory)}/forget"))
    web.machine.configure()

    assert all("stays in the history" not in page.text for page in pages)
    assert "This edit is held back" in pages[1].text
    assert "kept on this machine only" in pages[2].text


def test_notices_say_what_really_happened(web):
    memory = web.store.remember("The old key is rotated", expires="2020-01-01")

    assert "it has expired" in web.post(f"{address(memory)}/pin", on="1").notice
    saved = edit(web, web.store.get(memory.id), content=f"Use {ANTHROPIC_KEY}", expires="")
    assert saved.notice == "Saved. A secret or private text was taken out."
    assert web.store.get(memory.id).expires is None
    assert web.post(f"{address(memory)}/pin", on="1").notice == "Pinned. Sessions in acme--shop start with it."


def test_a_form_sent_twice_acts_once_and_undo_takes_back_only_that(web):
    memory = web.store.remember("Cron runs in UTC")
    pages = [web.post(f"{address(memory)}/forget", once="a") for _ in range(2)]
    later = web.store.remember("Written after that")

    assert [page.notice for page in pages] == ["Forgotten."] * 2
    undone = web.undo(pages[1])
    assert memory.path.exists() and later.path.exists()
    assert web.undo(undone).notice == "Done again."
    assert not memory.path.exists()


def test_an_earlier_version_brings_its_type_and_leaves_the_pin(web):
    first = web.store.remember("Logs are kept a week")
    now = web.store.update(first, "Logs are kept a month", type="decision", pinned=True)

    web.post(f"{address(now)}/restore", commit=web.get(address(now), full=1).field("commit"))

    back = web.store.get(first.id)
    assert (back.content, back.type, back.pinned) == (first.content, "fact", True)


def test_enforce_shows_what_it_would_refuse(web):
    rule = web.store.remember("Use pnpm, never `npm install`", type="preference")
    page = web.get(address(rule))
    assert "Agents will be refused npm install" in page.text
    assert web.post(f"{address(rule)}/enforce", on="1", revision="outdated").status == 409

    web.post(f"{address(rule)}/enforce", on="1", revision=page.field("revision"))
    assert web.get("/", only="enforced").titles == ["Use pnpm, never npm install"]

    web.post(f"{address(rule)}/enforce")
    assert not web.store.get(rule.id).enforced


def test_a_teams_changes_are_read_accepted_muted_and_undone(web, tmp_path):
    web.machine.git("init", "-q", "--bare", "-b", "main", remote := tmp_path / "team.git")
    web.store.teams.join(str(remote), name="crew")
    own = web.store.remember("Reviews need two approvals")
    shared = web.post(f"{address(own)}/share", team="crew", revision=own.revision)
    assert "for everyone in the team crew" in shared.text and ">Pin<" not in shared.body
    assert own.title not in web.get("/forgotten").titles
    assert web.post(f"{address(own)}/restore").status == 404
    web.undo(shared)
    assert own.path.exists() and own.title not in web.get("/forgotten").titles
    web.store.teams.share([own.id])
    assert "1 change not sent" in web.get("/overview").text

    web.store.sync.run("crew")
    with Machine(tmp_path / "mate").open() as mate:
        mate.teams.join(str(remote), name="crew")
        mate.update(own.id, "Reviews need no approval")
        mate.sync.run("crew")
    web.store.sync.run("crew")
    theirs = web.store.get(own.id)

    for action, holds in (("accept", web.store.teams.is_accepted), ("mute", web.store.teams.is_muted)):
        card, key = review_item(web, theirs)
        assert "<del>Reviews need two approvals</del><ins>Reviews need no approval</ins>" in card
        page = web.post("/decide", item=key, action=action)
        assert holds(theirs)
        web.undo(page)
        assert not holds(theirs)
    assert web.post("/accept", item=[key, "unknown"]).notice == "Accepted 1 change."


def test_what_an_open_page_keeps_asking_passes_no_recall_gate(web):
    web.store.remember("Always write tests first", type="preference")
    web.machine.configure(hooks={"preRecall": [{"command": "exit 1"}]})
    answers = [web.get("/review", full=1), web.get("/overview"), web.get("/sessions")]
    web.machine.configure()

    assert [answer.status for answer in answers] == [200] * 3


def test_the_overview_is_not_green_while_nothing_is_kept(web):
    web.machine("install", "claude-code")
    settings = web.machine.user_home / ".claude/settings.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"disableAllHooks": True}))
    assert "disableAllHooks" in web.get("/overview").text.partition("Learned in 30")[0]

    web.machine.configure(excludedProjects=["acme--shop"])
    page = web.get("/overview")
    web.machine.configure()

    assert "exclude" in page.text.partition("Health")[2].partition("Learned in 30")[0]
    assert "heard from" not in page.text.partition("<h2>Hooks")[2]


def test_a_session_shows_what_was_sent_under_its_prompt_and_can_be_undone(web):
    memory = web.store.remember("Thumbnails are cropped by the imgproxy sidecar")
    agent = Agent(web.machine)
    agent.ask("Please tidy the footer of the page")
    agent.stop("The footer is tidy.")
    agent.turn("Why are thumbnails cropped by imgproxy?", "Because of its settings.")
    lesson = web.store.acting(session=agent.session).remember("Sidecars restart with their pod")
    web.store.update(memory, "Thumbnails are cropped in the browser")

    page = web.get(f"/sessions/{agent.session[:8]}")

    turn = page.text.partition("<h3>Why are thumbnails")[2]
    assert "imgproxy sidecar" in turn and "it shares words with the prompt" in turn
    assert lesson.title in page.text and "in the browser" not in page.text
    marked = web.post(f"/sessions/{agent.session}/noise", id=memory.id)
    assert web.get("/", only="noise").titles == ["Thumbnails are cropped in the browser"]
    web.undo(marked)
    assert web.store.recall.usage()[memory.id].noise == 0

    undone = web.post(f"/sessions/{agent.session}/undo")
    assert undone.notice == "Undone: 2 memories removed." and agent.session[:8] not in undone.text
    assert agent.session[:8] in web.undo(undone).text


def test_sessions_are_counted_searched_and_found_by_date_and_short_id(web):
    for day in range(1, 13):
        header = f"---\ncreated: 2026-03-{day:02}T12:00:00Z\nsession: 019a0000-{day:04}\n---\n"
        web.machine.write(f"past/session/day-{day}.md", f"{header}Work on {'walrus' if day == 3 else 'chores'}\n")

    assert "12 in other repos" in web.get("/sessions").text
    assert web.get("/sessions", repo="past", q="walrus").titles == ["Work on walrus"]
    assert "2 sessions" in web.get("/sessions", repo="past", since="2026-03-04", until="2026-03-05").text
    second = web.get("/sessions", repo="past", page=2)
    assert ">019a0000-0002<" in second.body
    assert "/sessions?repo=past&page=2" in web.get(second.link("Work on")).link("← Sessions")


def test_review_names_what_a_choice_costs_and_needs_both_texts_unchanged(web):
    long = "The mailer listens on port %d. " + "It retries failed deliveries with a growing delay for two days. " * 4
    old = web.store.update(web.store.remember(long % 8080, title="Old mailer", pin=True), created="2020-01-01")
    new = web.store.remember(long % 9090, title="New mailer")

    card, key = review_item(web, new)

    assert ">pinned<" in card and "takes over the other's pin" in card
    assert "<del>The mailer listens on port 8080.</del>" in card
    web.store.update(old, long % 7070)
    refused = web.post("/decide", item=key, action="merge", text="Both ports")
    assert refused.status == 409 and "Both ports</textarea>" in refused.body
    web.post("/decide", item=review_item(web, new)[1], action="replace")
    assert web.store.get(new.id).pinned and not old.path.exists()


@pytest.mark.parametrize(
    "header",
    ["created: 0001-01-01\nsession: x", "created: 9999-12-31\nsession: x", "session: a/../b?c#d", "tags: ['<b>']"],
)
def test_odd_front_matter_breaks_no_page(web, header):
    web.machine.write("acme--shop/fact/odd.md", f"---\n{header}\n---\nOdd one\n")

    for path in ("/", "/sessions", "/overview", "/memories/odd", "/memories/personal/acme--shop/fact/odd/edit"):
        assert web.follow(web.get(path)).status == 200


def test_outside_a_project_every_repo_is_shown(web):
    web.store.remember("Seen from anywhere", type="belief")

    with viewer(web.machine, cwd=web.machine.user_home) as elsewhere:
        assert elsewhere.get("/", q="anywhere").titles == ["Seen from anywhere"]
        assert elsewhere.get("/api/review").json["items"] > 0
        assert "Nothing to review" not in elsewhere.get("/review", full=1).text


def test_the_benchmark_still_finds_its_views(web):
    web.store.remember("Something to measure")

    assert len(measure(web.machine.env, web.machine.project, rounds=1)[STATIC]) == 1
