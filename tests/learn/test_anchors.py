import os
from datetime import UTC, datetime

import pytest

from gitmem.memory.model import Memory
from gitmem.store.anchors import anchor, freshness

TEXT = "In src/pool.py:12, MAX_CONNECTIONS is 20 and `acquire` retries; see also docs/none.md."


@pytest.fixture
def root(tmp_path):
    (tmp_path / "shop/src").mkdir(parents=True)
    (tmp_path / "shop/src/pool.py").write_text("MAX_CONNECTIONS = 20\nIDLE = 12\ndef acquire(): ...\n")
    (tmp_path / "outside.txt").write_text("MAX_CONNECTIONS")
    return tmp_path / "shop"


def memory(files, anchors, content=TEXT):
    return Memory(
        id="m", repo="r", type="fact", title="", content=content, created=datetime.now(UTC), files=tuple(files),
        extra={"anchors": anchors},
    )  # fmt: skip


def test_a_memory_is_anchored_by_its_own_words_in_files_that_exist(root):
    assert anchor(TEXT, [], root) == (("src/pool.py",), {"src/pool.py": ["acquire", "MAX_CONNECTIONS", "20"]})


def test_nothing_outside_the_project_is_anchored(root):
    (root / "link.txt").symlink_to(root.parent / "outside.txt")
    assert anchor("MAX_CONNECTIONS in ../outside.txt, link.txt", [str(root.parent / "outside.txt")], root) == ((), {})


@pytest.mark.parametrize(
    ("source", "state"),
    [
        ("import os\n\ndef acquire(\n): ...\nMAX_CONNECTIONS=20", "fresh"),
        ("MAX_CONNECTIONS = 200\ndef acquire(): ...", "changed"),
        ("MAX_CONNECTIONS = 20\ndef reacquire(): ...", "changed"),
        (None, "gone"),
    ],
)
def test_only_losing_those_words_makes_it_stale(root, source, state):
    tied = memory(*anchor(TEXT, [], root))
    assert freshness(tied, root) == "fresh"
    (root / "src/pool.py").write_text(source) if source else (root / "src/pool.py").unlink()
    assert freshness(tied, root) == state


def test_correcting_the_text_makes_it_fresh_again(root):
    files, anchors = anchor(TEXT, [], root)
    (root / "src/pool.py").write_text("MAX_CONNECTIONS = 50\ndef acquire(): ...")
    assert freshness(memory(files, anchors, TEXT.replace("20", "50")), root) == "fresh"


def test_a_pulled_memory_cannot_probe_or_hang_the_machine(root):
    os.mkfifo(root / "pipe")
    (root / "link").symlink_to(root.parent / "outside.txt")
    names = ["pipe", "link", "../outside.txt", str(root.parent / "outside.txt"), "a\0b"]
    states = [freshness(memory([name], {name: ["MAX_CONNECTIONS"]}), root) for name in names]
    assert states == ["fresh", "gone", None, None, "gone"]
    assert freshness(memory(["pipe"], "not a map"), root) is None
    assert freshness(memory([], {}), root) is None
