"""Real git as the judge, and a repository to write to."""

import subprocess

from gitmem.git.message import Message


def git(root, *arguments, check=True, **options):
    done = subprocess.run(["git", "-C", root, *arguments], capture_output=True, text=True, **options)
    assert not (check and done.returncode), done.stderr + done.stdout
    return done.stdout.strip("\n")


def assert_clean(root):
    assert git(root, "status", "--porcelain") == ""
    assert git(root, "fsck", "--strict", "--no-dangling") == ""
    assert not list((root / ".git").rglob("*.lock"))


def key(name, repo="shop", type="fact"):
    return f"memories/{repo}/{type}/{name}.md"


def put(root, path, data):
    if data is None:
        return (root / path).unlink()
    (root / path).parent.mkdir(parents=True, exist_ok=True)
    (root / path).write_bytes(data)


def save(repository, changes, subject="Change", **trailers):
    for path, data in changes.items():
        put(repository.root, path, data)
    return repository.commit_each([(changes, Message(subject, **trailers))])
