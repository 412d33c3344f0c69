import random

import pytest

from gitmem.memory import markdown, record
from gitmem.sync.driver import OTHER_VERSION, merge_memory


def merged(*sides):
    return merge_memory(*(side.encode() for side in sides)).decode()


def file(header, body="Text.\n"):
    return f"---\n{header}\n---\n{body}"


def test_front_matter_merges_by_field_and_tags_as_sets():
    base = file("# mine\ntitle: Ports\ntags: [a, b]\nimportance: 0.6")
    ours = file("# mine\ntitle: Staging ports\ntags: [a, b, c]\nimportance: 0.7")
    theirs = file("# mine\ntitle: Ports\ntags: b, d\nimportance: 0.9\npinned: true\nowner: ops")

    assert merged(base, ours, theirs) == file(
        "# mine\ntitle: Staging ports\ntags: [b, c, d]\nimportance: 0.9\npinned: true\nowner: ops"
    )


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        ("A\nb\n", "a\nB\n", "A\nB\n"),
        ("a\nb\nc", "a\nb\nd\n", "a\nb\nc\nd\n"),
        ("a\nB\n", "a\nb\nc\n", "a\nB\nc\n"),
        ("a\n", "a\nB\n", "a\nB\n"),
        ("\ufeffa\r\nb\r\n", "a\nB\n", "a\nB\n"),
    ],
    ids=["neighbouring lines", "both append", "edit and append", "edit against deletion", "saved on Windows"],
)
def test_edits_that_do_not_clash_are_not_disputed(ours, theirs, expected):
    assert merged("a\nb\n", ours, theirs) == expected


def test_a_true_clash_keeps_both_texts():
    result = merged("Port 80.\n", "Port 8080.\n", "Port 9090.\n")
    assert result == file("disputed: true", f"Port 8080.\n{OTHER_VERSION}Port 9090.\n")


def test_two_new_titles_are_a_clash():
    result = merged(file("title: Old"), file("title: Mine"), file("title: Theirs"))
    assert result == file("title: Mine\ndisputed: true", f"Text.\n\n{OTHER_VERSION}title: Theirs\n")


def test_a_session_that_went_on_in_two_places_has_all_turns_in_order():
    def session(*numbers):
        content = ""
        for number in numbers:
            content = record.with_turn(content, record.Turn(f"t{number}", f"2027-01-0{number}", "Ask", "Done."))
        return file("title: Ask", content + "\n")

    assert merged(session(1), session(1, 2, 4), session(1, 3)) == session(1, 2, 3, 4)


def test_files_that_are_no_memories_still_merge():
    assert merged("", "---\nunclosed\n", "other\n") == "---\nunclosed\nother\n"
    assert merge_memory(b"\0", b"\0ours", b"\0theirs") == b"\0ours"


def test_random_edits_lose_no_new_line_and_stay_readable():
    dice = random.Random(3)
    common = ["", "- item", "=======", "========", "---", "```", "Some prose."]

    def edited(lines, side):
        lines = list(lines)
        for number in range(dice.randrange(4)):
            at = dice.randrange(len(lines) + 1)
            lines[at : at + dice.randrange(3)] = dice.choice([[], [f"{side} {number}"], [dice.choice(common)]])
        return lines

    for _ in range(80):
        base = dice.choices(common, k=dice.randrange(6))
        sides = [base, edited(base, "ours"), edited(base, "theirs")]
        texts = [file(f"tags: [t{number}]", "\n".join(lines)) for number, lines in enumerate(sides)]

        memory = markdown.parse(merged(*texts).encode(), "memories/shop/fact/a.md")

        assert memory.tags == ("t1", "t2")
        assert {line for lines in sides for line in lines if line not in common} <= set(memory.content.split("\n"))
        assert "<<<" not in memory.content and "|||" not in memory.content
