import os
import select
import subprocess

import pytest

from tests.kit import GITMEM, eventually


def test_consolidating_is_undone_in_one_step(gitmem, store):
    store.remember("Prices are in cents", tags=["money"])
    store.remember("prices are in cents.")
    store.remember("The freeze lasts until spring", expires="2020-01-01")
    before = gitmem.git("rev-parse", "HEAD^{tree}")

    assert "## Merges" in gitmem("consolidate")
    assert gitmem.git("rev-parse", "HEAD^{tree}") == before
    assert "This removed 2 memories" in gitmem("consolidate", "--apply")
    assert len(store.cards()) == 1
    gitmem("undo")

    assert gitmem.git("rev-parse", "HEAD^{tree}") == before


def test_review_only_lists_without_a_terminal_and_never_for_an_agent(gitmem, store):
    belief = store.remember("Never run `git stash`", type="belief", enforce=True, pin=True)
    listed = gitmem("review", stdin="f")
    assert (listed.count(belief.id), listed.count("enforced"), listed.count("pinned")) == (1, 1, 1)
    assert [(item["kind"], item["memory"]["id"]) for item in gitmem.json("review")] == [("belief", belief.id)]
    assert "agent may not" in gitmem.fails("review", env={"CLAUDECODE": "1"})


def test_review_takes_one_key_each_in_a_terminal(gitmem, store):
    pty = pytest.importorskip("pty")
    subprocess.run(["git", "init", "-q", "--bare", remote := gitmem.user_home / "team.git"], env=gitmem.env, check=True)
    with gitmem.open() as user:
        user.teams.join(str(remote))
    keys = {"Likes tea": "k", "Owns a cat": "f", "Works late": "e", "Deploys hurt": "s", "Reads poems": " "}
    for text in keys:
        store.remember(text, type="belief")
    ours, theirs = pty.openpty()
    env = gitmem.env | {"EDITOR": 'sh -c \'echo Works early > "$0"; touch -t 203001010000 "$0"\''}
    review = subprocess.Popen(
        [GITMEM, "review"], stdin=theirs, stdout=theirs, stderr=theirs, cwd=gitmem.project, env=env
    )
    try:
        for _ in keys:
            screen = read_until(ours, "quit")
            shown = [key for text, key in keys.items() if text in screen.rpartition("belief")[2]]
            assert shown, screen
            press(ours, shown[0])
        assert "Settled 4 of 5" in read_until(ours, "memories.")
        assert review.wait(30) == 0
    finally:
        review.kill()
        os.close(ours)
        os.close(theirs)

    assert sorted((m.content, m.type, m.store) for m in store.memories()) == [
        ("Deploys hurt", "fact", "team"),
        ("Likes tea", "fact", "personal"),
        ("Reads poems", "belief", "personal"),
        ("Works early", "fact", "personal"),
    ]


def read_until(terminal, text):
    screen = ""
    while text not in screen:
        assert select.select([terminal], [], [], 30)[0], screen
        screen += os.read(terminal, 4096).decode()
    return screen


def press(terminal, key):
    import termios

    # Entering raw mode discards whatever was typed before it.
    eventually(lambda: not termios.tcgetattr(terminal)[3] & termios.ICANON)
    os.write(terminal, key.encode())


def test_a_purge_takes_the_words_that_review_has_kept(gitmem):
    def is_cached():
        return any(b"zanzibar" in path.read_bytes() for path in user.home.cache.glob("pairs/*/*/*"))

    with gitmem.open() as user:
        memory = user.remember("The launch is called zanzibar")
        assert user.review.items() == [] and is_cached()
        user.history.purge(user.history.plan_purge(memory.id))
        assert not is_cached()
