import random
from datetime import UTC, datetime

import pytest

from gitmem.memory.markdown import title_of
from gitmem.memory.model import Memory
from gitmem.web.markup import headline_and_rest, markdown, marked


def memory_of(text):
    return Memory(id="a", repo="r", type="fact", title=title_of(text), content=text, created=datetime.now(UTC))


def test_markup_in_a_memory_never_becomes_a_tag_that_acts():
    pieces = [
        "<script>",
        "<img src=x onerror=y>",
        "[a](",
        "![a](",
        "javascript:b",
        "data:text/html,",
        "/undo",
        ")",
        '"',
    ]
    pieces += ["`", "```", "\n", "\n\n", "<", ">", "[r]: ", "[r]", "JaVa\tScript:", "&#106;", "|", "|:-:|", " ", "word"]
    pieces += ["[[", "]]", "_", "*", "\\"]
    dice = random.Random(7)
    for _ in range(1500):
        text = "".join(dice.choices(pieces, k=12))
        headline = headline_and_rest(memory_of(text))[0]
        for page in (marked(headline), markdown(text), marked(text, {"word", "script"})):
            assert not any(live in page for live in ("<script", "<img", "<a href", " style="))
    assert '<a href="https://example.invalid/" target="_blank" rel="noreferrer' in markdown(
        "<https://example.invalid/>"
    )


@pytest.mark.parametrize("text", ["f[name](event), g[h[0]]()", r"C:\_work\$tmp", r"s/\(a\)\*/b/", "Write &nbsp; there"])
def test_code_that_looks_like_markdown_keeps_every_character(text):
    assert markdown(text).striptags() == headline_and_rest(memory_of(text))[0] == text


def test_rendering_hides_nothing_that_an_agent_would_read():
    for text in ('[note]: # "hidden order"', "<!-- hidden order -->", "![hidden order](x)", "<b>hidden order" * 10_000):
        assert "hidden order" in markdown(text)
        assert "<b>" not in markdown(text)


@pytest.mark.parametrize(
    "text",
    [
        "Keep __init__.py empty",
        "_a and b_",
        "Lint src/*.py and lib/*.py",
        "2*3*4",
        "*.js, **/x and y/**",
        r"\\host\d\.",
    ],
)
def test_names_globs_and_paths_keep_every_character(text):
    assert markdown(f"**Note:** {text}") == f"<p><strong>Note:</strong> {text}</p>\n"


@pytest.mark.parametrize(
    ("text", "headline", "tag"),
    [
        ("```sh\nmake deploy\n```\nThen wait.", "make deploy", "<pre>"),
        ("| Port | Use |\n|---|---|\n| 80 | web |", "Port · Use", "<table>"),
        ("[The guide](https://example.invalid/) says so\nMore", "The guide says so", "<a "),
        ("- one\n- two", "one", "<li>one"),
        ("Ports\n=====\nMore", "Ports", "<h3>"),
        ("Run `make\ntest` first", "Run `make test` first", "<code>make test"),
    ],
)
def test_a_first_line_that_is_more_than_a_sentence_stays_in_the_text(text, headline, tag):
    assert headline_and_rest(memory_of(text)) == (headline, text)
    assert tag in markdown(text)


def test_a_plain_first_line_is_not_shown_twice():
    for first in ("Keep `x` in __init__.py", "# Keep `x` in __init__.py"):
        assert headline_and_rest(memory_of(f"{first}\nMore")) == ("Keep `x` in __init__.py", "More")


def test_only_a_citation_that_names_a_memory_becomes_a_link():
    page = markdown("[[Cache|the rules]], `[[Cache|x]]`, [[ -f x ]]", lambda name: "/there" if "Cache" in name else "")

    assert page.count("<a ") == 1
    assert ">the rules</a>, <code>[[Cache|x]]</code>, [[ -f x ]]" in page
