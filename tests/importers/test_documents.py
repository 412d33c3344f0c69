import random

import pytest

from gitmem.capture.notes import pieces
from gitmem.capture.notes.base import Form, Source
from gitmem.errors import GitmemError
from tests.kit import ANTHROPIC_KEY

RULES = """# CLAUDE.md
Guidance for agents.

@AGENTS.md

## Build
```sh
# not a heading
make all
```
## Testing
### Unit
Run pytest on port 8080.

<!-- gitmem:begin -->
## Long-term memory (gitmem)
Ours.
<!-- gitmem:end -->
"""


def held(store):
    return {memory.title: memory.content for memory in store.memories(everywhere=True)}


def test_rules_come_by_section_without_our_own_block(store, take, save):
    save("shop/AGENTS.md", RULES)
    take(save("shop/CLAUDE.md", b"\xef\xbb\xbf" + RULES.replace("\n", "\r\n").encode()).parent)

    assert held(store) == {
        "CLAUDE.md": "Guidance for agents.\n\n@AGENTS.md",
        "Build": "```sh\n# not a heading\nmake all\n```",
        "Testing: Unit": "Run pytest on port 8080.",
    }
    assert [card.marks["origin"] for card in store.cards()] == ["CLAUDE.md"] * 3


def test_a_memory_follows_its_section_until_it_is_edited_or_forgotten(gitmem, store, take, save):
    def version(**sections):
        return take(save("shop/CLAUDE.md", "".join(f"## {name}\n{text}\n" for name, text in sections.items())))

    version(Port="8080", Lint="ruff", Docs="mkdocs", Old="make", Gone="svn")
    ids = {card.title: card.id for card in store.cards()}
    store.update(ids["Lint"], "ruff, with our own plugin")
    store.forget(ids["Gone"])

    tally = version(Port="9090", Lint="flake8", Manual="mkdocs", Gone="cvs")

    assert (tally.added, tally.updated, tally.edited, tally.removed, tally.forgotten) == (0, 2, 1, 1, 1)
    assert held(store) == {"Port": "9090", "Lint": "ruff, with our own plugin", "Manual": "mkdocs"}
    assert store.get(ids["Port"]).content == "9090"
    assert version(Port="9090", Manual="mkdocs", Old="make").added == 1  # as on switching branches
    assert held(store).keys() == {"Port", "Lint", "Manual", "Old"}
    gitmem.assert_clean()


def test_one_import_holds_every_section_however_they_were_shuffled(gitmem, store, take, save):
    chance = random.Random(3)
    for _ in range(12):
        sections = set()
        for name in ("AGENTS.md", "CLAUDE.md"):
            texts = chance.choices(["pytest", "ruff", "mkdocs"], k=2)
            written = list(zip(chance.sample(["Tests", "Checks", "Tools"], 2), texts, strict=True))
            save(f"shop/{name}", "".join(f"## {title}\n{text}\n" for title, text in written))
            sections.update(written)

        assert not take(gitmem.project).errors
        assert {(memory.title, memory.content) for memory in store.memories()} == sections


def test_a_note_whose_opening_is_no_front_matter_is_kept_whole(store, take, save):
    save("notes/ruled.md", "---\nAfter a ruled line")
    save("notes/template.md", "---\nabout: tea: green\n---\nSteep briefly")
    tally = take(save("notes/hidden.md", "<private>Dear diary</private>").parent)

    assert held(store) == {"ruled": "After a ruled line", "template": "about: tea: green\n---\nSteep briefly"}
    assert (len(tally.warnings), tally.errors) == (2, [])


def test_rules_outside_git_belong_to_the_folder_that_loads_them(gitmem, store, take, save):
    take(save("plain/.claude/CLAUDE.md", "Use tabs"))

    [card] = store.acting(cwd=gitmem.user_home / "plain").cards()
    assert (card.marks["origin"], store.cards()) == (".claude/CLAUDE.md", [])


def test_a_host_is_not_told_what_it_loads_by_itself(gitmem, agent, take, save):
    take(save("shop/CLAUDE.md", "## Staging database\nThe staging database listens on port 6543"))
    take(save("shop/GEMINI.md", "## Staging cache\nThe staging cache listens on port 6379"))

    context = agent.start()

    assert "Staging cache" in context and "Staging database" not in context


def test_a_vault_keeps_titles_tags_and_dates_and_names_its_bad_files(gitmem, store, take, save):
    vault = gitmem.new_project("vault")
    save("vault/.obsidian/help.md", "Not a note")
    save("vault/a/Kettle.md", "---\nTags: tea, home\ndate: 2026-05-26\npinned: true\ntype: decision\n---\nSee [[Pot]]")
    save("vault/b/Kettle.md", "---\ncreated: 01/02/2026\n---\n# Other kettle\nBlue")
    save("vault/empty.md", "")
    save("vault/latin.md", "café".encode("latin-1"))
    save("vault/AGENTS.md", f"## Key\n{ANTHROPIC_KEY} <private>\n## Diary\nDear diary</private>")
    (vault / "link.md").symlink_to(save("private.md", "Outside the vault"))

    tally = take(vault)

    kettle, other = sorted(store.memories(), key=lambda memory: memory.title)
    assert (kettle.title, kettle.tags, kettle.type, kettle.pinned) == ("Kettle", ("tea", "home"), "decision", False)
    assert (f"{kettle.created:%F}", kettle.extra["origin"]) == ("2026-05-26", "~/vault/a/Kettle.md")
    assert other.title == "Other kettle" and "01/02/2026" in tally.warnings[0]
    assert tally.errors == [f"{vault}/latin.md:1: it is not UTF-8 text; save it as UTF-8."]
    assert [gitmem.traces_of(text) for text in (ANTHROPIC_KEY, "Dear diary", "Outside")] == [[]] * 3
    assert take(vault.rename(vault.with_name("moved")) / "a").added == 0


@pytest.mark.parametrize(
    ("name", "imported_between"), [("b/Kettle.md", True), ("Urn.md", True), ("b/Kettle.md", False)]
)
def test_a_moved_note_keeps_its_memory_through_later_edits(gitmem, store, take, save, name, imported_between):
    note = save("vault/Kettle.md", "The kettle is descaled on Mondays")
    take(vault := note.parent)
    [before] = store.memories()
    moved = save(f"vault/{name}", note.read_text())
    note.unlink()
    if imported_between:
        take(vault)

    moved.write_text("The kettle is descaled on Fridays")
    take(vault)

    [after] = store.memories()
    assert (after.id, after.content, after.extra["origin"]) == (before.id, moved.read_text(), f"~/vault/{name}")
    gitmem.assert_clean()


def test_another_note_of_the_same_name_does_not_replace_a_deleted_ones_memory(store, take, save):
    take(note := save("vault/a/README.md", "The kettle is descaled on Mondays"))
    note.unlink()

    take(save("vault/b/README.md", "Bicycles are kept in the cellar"))

    assert len(list(store.memories())) == 2


def test_sections_follow_a_renamed_rules_file(store, take, save):
    take(rules := save("shop/CLAUDE.md", "## Port\n8080\n## Lint\nruff\n"))
    take(rules := rules.rename(rules.with_name("AGENTS.md")))
    assert [card.marks["origin"] for card in store.cards()] == ["AGENTS.md"] * 2

    take(save("shop/AGENTS.md", "## Port\n9090\n## Lint\nruff\n"))

    assert sorted(memory.content for memory in store.memories()) == ["9090", "ruff"]


def test_gates_see_each_section_and_may_rewrite_it(gitmem, store, take, save):
    gate = save(
        "gate.py",
        "import sys\nif 'veto' in sys.stdin.read(): sys.exit('No.')\nprint('{\"data\": {\"content\": \"x\"}}')",
    )
    gitmem.configure(hooks={"preStore": [{"command": f"python {gate}"}]})
    rules = save("shop/AGENTS.md", "Preamble\n## A\nveto\n## B\nfine")

    assert "No." in take(rules).errors[0]
    assert take(rules).added == 0 and held(store) == {"x": "x", "B": "x"}


def test_the_store_itself_is_no_source(gitmem, store, take):
    store.remember("Once")

    with pytest.raises(GitmemError, match="own store"):
        take(gitmem.root / "memories")
    assert take(gitmem.user_home).added == 0


def test_no_line_of_text_is_lost_or_doubled_by_sectioning(save):
    shapes = ["# h", "## h", "### h", "```", "", "- w{}", "w{}", "    w{}", "> # w{}"]
    for seed in range(100):
        lines = [shape.format(n) for n, shape in enumerate(random.Random(seed).choices(shapes, k=25))]
        found = pieces.read(Source(Form.RULES, save("rules.md", "\n".join(lines)), 0), [])

        kept = [line for piece in found for line in piece.content.split("\n") if "w" in line]
        assert kept == [line for line in lines if "w" in line]
        assert len({piece.name for piece in found}) == len(found)


@pytest.mark.parametrize(
    ("head", "files"),
    [
        ("description: Use when: styling\nglobs: **/*.ts, web/*.{css,scss}", ("**/*.ts", "web/*.{css,scss}")),
        ('paths:\n  - "src/**"  # ours\n  - app/[id]/**\n  - "!src/old/**"', ("src/**", "app/[id]/**")),
        ("applyTo: '**/*.go,api/'", ("**/*.go", "api/")),
        ("inclusion: fileMatch\nfileMatchPattern: ['infra/**', **/*.tf]", ("infra/**", "**/*.tf")),
        ('name: a: b\nglobs: [\n  "db/**",\n]', ("db/**",)),
        ("globs: *.ts\nalwaysApply: true", ()),
        ('applyTo: "**"', ()),
        ("description:\nglobs:\nalwaysApply: false", ()),
    ],
)
def test_a_piece_of_a_rules_file_has_its_scope_as_hosts_spell_it(store, take, save, head, files):
    tally = take(save("shop/.cursor/rules/web.mdc", f"---\n{head}\n---\n# Storefront\n## Tests\nMock the network"))

    [memory] = store.memories()
    assert (memory.title, memory.files, tally.warnings) == ("Storefront: Tests", files, [])


def test_rules_keep_bare_headings_and_their_folder_and_follow_a_new_scope(gitmem, store, take, save):
    save("shop/.cursorrules", "# Releases\n## Never deploy on Fridays\n## Notes\n")
    save("shop/api/AGENTS.md", "Return JSON")
    save("shop/web/AGENTS.md", "Return JSON")
    save("shop/.claude/rules/go.md", "---\npaths: '*.go'\n---\nWrap errors")
    take(gitmem.project)
    save("shop/.claude/rules/go.md", "---\npaths: cmd/**\n---\nWrap errors")

    assert (take(gitmem.project).updated, take(gitmem.project).known) == (1, 4)
    assert sorted((memory.content, *memory.files) for memory in store.memories()) == [
        ("Releases: Never deploy on Fridays",),
        ("Return JSON", "api/"),
        ("Return JSON", "web/"),
        ("Wrap errors", "cmd/**"),
    ]


def test_a_decision_record_says_when_it_does_not_hold(store, take, save):
    for text, title in [
        ("---\nstatus: rejected\n---\n# Redis\nFast", "Rejected: Redis"),
        ("# Redis\n\n## Status\n\nAccepted\n\nSuperceded by [9](9.md)\n\n## Context\nFast", "Superseded: Redis"),
        ("# Redis\n- **Status:** Proposed (2026-01-06)\n\nFast", "Proposed: Redis"),
        ("#\xa0Redis\n| Status | Deprecated |\n\nFast", "Deprecated: Redis"),
        ("<!-- lint off -->\n# Redis\nStatus: withdrawn", "Withdrawn: 0004"),
        ("# Redis\nStatus: accepted\n## Use files\n- **Status:** Rejected\n\nFast", "Redis"),
    ]:
        take(save("shop/docs/0004.md", text))

        [memory] = store.memories()
        assert (memory.title, memory.type) == (title, "observation" if ":" in title else "fact")


def test_a_notes_keys_survive_and_follow_it_but_have_no_power(store, take, save):
    head = "aliases: [Kestrel]\nid: 7\nsource: a book\nenforce: true\ncommands: [ls]\nmeta: {a: [b]}"
    take(save("vault/Billing.md", f"---\n{head}\n---\nCharges run nightly"))
    [memory] = store.memories()
    assert (memory.extra["meta"], memory.extra["imported_source"], memory.source) == ({"a": ["b"]}, "a book", "import")
    assert not memory.enforced and not memory.commands and store.search("Kestrel")

    note = save("vault/Billing.md", "---\naliases: [Osprey]\ncontent: x\n---\nCharges run nightly")

    assert (take(note).updated, take(note).known) == (1, 1)
    assert store.get(memory.id).extra.keys() == {"aliases", "content", "origin", "imported"}
    assert take(save("vault/Billing.md", "Charges run weekly")).updated == 1


def test_notes_have_the_names_that_their_apps_show(store, take, save):
    save("notes/Road map 0123456789abcdef0123456789abcdef.md", "From Notion")
    save("notes/pages/work___Q%3A plans.md", "- From Logseq")
    save("notes/logseq/bak/pages/old.md", "- An older copy")
    take(save("notes/pages/x.md", "title:: Tea\ntags:: [[hot drinks]], home\n\n- Steep").parents[1])

    assert {(card.title, *card.tags) for card in store.cards()} == {
        ("Road map",),
        ("work/Q: plans",),
        ("Tea", "hot drinks", "home"),
    }


def test_what_git_ignores_is_passed_over_unless_it_is_named(gitmem, store, take, save):
    save("shop/.gitignore", "vendor/\n*.local.md\n.aider*\n")
    for name in ("vendor/lib/a.md", "CLAUDE.local.md", "pay/my.local.md", "docs/orders.md", "main.py"):
        save(f"shop/{name}", f"Text of {name}")
    save("shop/.aider.chat.history.md", "# aider chat started at 2026-02-01 10:00:00\n\n#### Fix the cart  \n\nDone.\n")

    tally = take(gitmem.project)

    assert (tally.added, tally.sessions, take(gitmem.project / "pay").added) == (1, 1, 0)
    assert tally.passed_over == {
        "ignored by git": ["shop/CLAUDE.local.md", "shop/pay", "shop/vendor"],
        "hidden or installed": ["shop/.gitignore"],
        "no Markdown or transcript": ["shop/main.py"],
    }
    assert (take(gitmem.project / "vendor/lib").added, take(gitmem.project / "CLAUDE.local.md").added) == (1, 1)


def test_json_lines_are_never_guessed(store, take, save):
    tally = take(save("todo.json", '{"todos": [\n{"content": "Water the cache"}\n]}'))

    assert "name it .jsonl" in tally.errors[0] and store.cards() == []
