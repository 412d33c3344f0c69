import random
from datetime import date, datetime

import pytest

from gitmem.index.sections import MAX_CHARS, Document, sections
from gitmem.index.tokens import MAX_TERM_CHARS, tokens
from gitmem.memory import record
from gitmem.search.dates import periods
from gitmem.search.excerpt import excerpt, marks

PIECES = [
    *"aZ9_-.'’#+ \n`[]|/",
    "## ",
    "```",
    "[[",
    "é",
    "\u0301",
    "部署",
    "한",
    "İ",
    "ß",
    "⒈",
    "😀",
    "word ",
    "in May ",
]


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("The servers were running", ["server", "run"]),
        ("getUserById", ["get", "user", "id", "getuserbyid"]),
        ("get_user_by_id", ["get", "user", "id", "getuserbyid"]),
        ("HTTPServer", ["http", "server", "httpserver"]),
        ("C++ and C# or C", ["c++", "c#", "c"]),
        ("--no-verify", ["verifi", "noverifi"]),
        ("1.10.2", ["1", "10", "2", "1.10.2"]),
        ("3fa9c0d", ["3fa9c0d"]),
        ("Zoë's café doesn’t", ["zoe", "cafe"]),
        ("用pnpm部署", ["用", "pnpm", "部", "署", "部署"]),
    ],
)
def test_tokens(text, terms):
    assert tokens(text) == terms


def test_marks_cover_whole_words_and_only_the_matching_part_of_unspaced_text():
    text = "Deploying calls getUserById, 然后部署到生产"
    found = marks(text, tokens("deploy user 部署"))
    assert [text[start:end] for start, end in found] == ["Deploying", "getUserById", "部署"]


def test_an_excerpt_shows_where_most_different_words_meet():
    text = "Port one. " * 30 + "The staging port is 8443. " + "Filler text. " * 30
    shown = excerpt(text, tokens("staging port"), 80)
    assert "staging port is 8443" in shown
    assert shown[0] == shown[-1] == "…"
    assert excerpt(text, [], 20) == "Port one. Port one.…"


def test_a_long_note_is_cut_at_headings_but_not_at_comments_in_code(notes):
    body = "Words. " * 100
    memory = notes.write("a", f"# One\n{body}\n```sh\n# comment\n```\n## Two\n{body}")
    assert [section.text.split("\n")[0] for section in sections(Document(memory))] == ["# One", "## Two"]


def test_a_session_record_has_a_section_a_turn(notes):
    content = "A remark added by hand."
    for id, time in (("a1", "2026-03-01T10:00:00Z"), ("b2", "mangled")):
        content = record.with_turn(
            content, record.Turn(id, time, "Title", record.Parts(answer="Done.", files=["x.py"]).text())
        )
    memory = notes.write("s", content, "session")
    remark, first, second = sections(Document(memory, {"a1": "the prompt"}))
    assert (remark.turn, first.turn, second.turn) == ("", "a1", "b2")
    assert (first.prompt, first.files, second.time) == ("the prompt", ("x.py",), memory.created.timestamp())
    assert "the prompt" not in memory.content[first.start : first.end]


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("what broke yesterday?", "2026-07-14", "2026-07-14"),
        ("last Tuesday", "2026-07-14", "2026-07-14"),
        ("on Wednesday", "2026-07-08", "2026-07-08"),
        ("last week", "2026-07-06", "2026-07-12"),
        ("last month", "2026-06-01", "2026-06-30"),
        ("3 days ago", "2026-07-12", "2026-07-12"),
        ("in May", "2026-05-01", "2026-05-31"),
        ("Feb 2024", "2024-02-01", "2024-02-29"),
        ("the 9th of July, 2022", "2022-07-09", "2022-07-09"),
        ("December 3, 2025", "2025-12-03", "2025-12-03"),
        ("2026-01-31", "2026-01-31", "2026-01-31"),
        ("in 2025", "2025-01-01", "2025-12-31"),
    ],
)
def test_dates(text, first, last):
    start, end = periods(text, datetime(2026, 7, 15, 12).timestamp())[-1]
    assert (str(date.fromtimestamp(start)), str(date.fromtimestamp(end - 1))) == (first, last)


@pytest.mark.parametrize(
    "text", ["it may march on", "2026-13-45", "31 February 2026", "May 0000", "dec 9999", "port 2026"]
)
def test_what_is_no_date(text):
    assert periods(text, datetime(2026, 7, 15).timestamp()) == []


def test_any_text_can_be_indexed_searched_and_shown(notes):
    chance = random.Random(1)
    for _ in range(60):
        text = "x" + "".join(chance.choices(PIECES, k=chance.choice((3, 40, 3000))))
        memory = notes.write("a", text)
        parts = sections(Document(memory))
        assert "".join(memory.content[part.start : part.end] for part in parts) == memory.content
        assert all(len(part.text) <= MAX_CHARS for part in parts)
        notes.index.save()
        terms = tokens(memory.content)
        assert all(0 < len(term) <= 2 * MAX_TERM_CHARS for term in terms)
        assert notes.find(memory.content + "\ud83d") == ["a"]
        edges = [edge for span in marks(memory.content, set(terms[:5])) for edge in span]
        assert edges == sorted(set(edges))
        assert len(excerpt(memory.content, set(terms[-3:]), width := chance.randint(1, 90))) <= width
