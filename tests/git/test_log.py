import random

import pytest

from gitmem.git import log, program
from gitmem.git.message import Message
from gitmem.memory.model import blob_id
from tests.git.helpers import git, key, save


def test_no_text_can_forge_a_trailer():
    dice = random.Random(2)
    pieces = ["Session: forged", "Signed-off-by: x", " Source: y", "---", "# note", "prose", "\n", "\n\n", "\r"]
    for _ in range(60):
        subject, body = ("".join(dice.choices(pieces, k=5)) for _ in range(2))
        message = Message(f"Add: {subject}", body, session=dice.choice(["", "real"]))

        trailers = git(".", "interpret-trailers", "--parse", input=message.text())

        assert trailers == (message.session and "Session: real")
        assert Message.parse(message.text())[1:] == (
            body.replace("\r\n", "\n").replace("\r", "\n").strip(),
            *message[2:],
        )


def test_changes_say_who_wrote_what(repository, gitconfig, monkeypatch):
    gitconfig.write_text("[log]\nshowSignature = true\nfollow = true\n[color]\nui = always\n[diff]\nrenames = copies\n")
    first = save(repository, {key("a"): b"1", key("é *"): b"x"}, "Add", source="codex", session="s-1", machine="m")
    second = save(repository, {key("a"): b"2"}, "Edit", body="Session: s-1", session="other")
    monkeypatch.setenv("GIT_DIR", "/nonexistent")

    edit, add = log.changes(repository)

    assert edit.files == ((key("a"), blob_id(b"1"), blob_id(b"2")),)
    assert (edit.commit, edit.message.body) == (second, "Session: s-1")
    assert add.message == Message("Add", "", "codex", "s-1", "m")
    for query in ({"session": "s-"}, {"machine": "m"}, {"paths": [key("é *")], "limit": 1}):
        assert [change.commit for change in log.changes(repository, **query)] == [first]


def test_a_merge_is_listed_only_where_it_made_new_text(repository):
    root = repository.root
    save(repository, {"memories/shop/fact/a.md": b"1\n"})
    git(root, "checkout", "-b", "side")
    save(repository, {key("a"): b"side\n", key("b"): b"b"})
    git(root, "checkout", "main")
    save(repository, {key("a"): b"main\n"})
    git(root, "-c", "merge.gitmem.driver=false", "merge", "side", check=False)
    (root / key("a")).write_text("both\n")
    git(root, "commit", "-am", "Merge")

    merge = log.changes(repository)[0]

    assert merge.files == ((key("a"), blob_id(b"main\n"), blob_id(b"both\n")),)
    assert len(log.changes(repository, paths=[key("b")])) == 1
    assert log.ever_held(repository, key("a"), blob_id(b"side\n"))


def test_a_commit_that_was_reset_away_was_never_held(repository):
    save(repository, {key("a"): b"kept"})
    save(repository, {key("a"): b"dropped"})
    git(repository.root, "reset", "--hard", "HEAD~")
    assert not log.ever_held(repository, key("a"), blob_id(b"dropped"))


def test_removed_lists_what_is_still_gone(repository):
    names = ["moved-k3f9x2", "gone-a2b3c4", "back-z9y8x7", "notes"]
    save(repository, {key(name): name.encode() for name in names} | {key("notes", "blog"): b"another"})
    save(repository, {key(names[0]): None, key(names[0], type="lesson"): b"moved"})
    save(repository, dict.fromkeys(map(key, names[1:3])), "Forget", body="stale")
    assert len(log.removed(repository)) == 2
    save(repository, {key(names[2], "blog"): b"back"})
    save(repository, {key("notes"): None})

    notes, gone = log.removed(repository)

    assert (notes.path, gone.path, gone.message.body) == (key("notes"), key(names[1]), "stale")
    assert repository.read(gone.blob) == b"gone-a2b3c4"
    git(repository.root, "reset", "--hard", "HEAD~3")
    assert log.removed(repository) == []


def test_a_git_that_hangs_is_ended(repository):
    with pytest.raises(program.GitFailed, match="no answer within"):
        program.git(repository.root, "-c", "alias.hang=!sleep 30", "hang", timeout=0.1)


def test_credentials_are_taken_out_of_what_git_says():
    said = "fatal: unable to access 'https://me:p@ss@example.com/a.git?private_token=abc': 403"
    assert program.GitFailed(["fetch"], said).reason == "unable to access 'https://example.com/a.git?': 403"
