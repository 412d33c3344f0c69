"""A project's branches and commits."""

import os
from collections.abc import Iterable
from pathlib import Path

from gitmem import environment
from gitmem.project.folders import Project, own_git_dir


def branch(project: Project) -> str:
    """The branch that is checked out in this working tree. Empty if there is none."""
    own = project.root and own_git_dir(project.root)
    return _symbolic_ref(project, own, "HEAD").removeprefix("refs/heads/") if own and project.git_dir else ""


def default_branch(project: Project) -> str:
    """What `origin` calls its default branch, or else the first usual name that exists. Empty if neither does."""
    if not project.git_dir:
        return ""
    if target := _symbolic_ref(project, project.git_dir, "refs/remotes/origin/HEAD"):
        return target.removeprefix("refs/remotes/origin/")
    names = {*branches(project), branch(project)}
    usual = next((name for name in ("main", "master", "trunk", "develop") if name in names), "")
    return usual or (names.pop() if len(names) == 1 else "")


def branches(project: Project) -> dict[str, str]:
    """The commit of each local branch."""
    from dulwich.refs import DiskRefsContainer, Ref  # Most hooks never need dulwich, which is slow to import.

    if not project.git_dir:
        return {}
    if (project.git_dir / "reftable").is_dir():
        listed = _ask_git(project, "for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads")
        return dict(line.split(" ") for line in listed.splitlines())
    commits = DiskRefsContainer(project.git_dir).as_dict(Ref(b"refs/heads"))
    return {os.fsdecode(name): commit.decode() for name, commit in commits.items()}


def some_commit(project: Project) -> str:
    """One that is likely to last, by which the project's history can be known again."""
    commits = branches(project)
    return commits.get("main") or commits.get("master") or next(iter(commits.values()), "")


def commits_held(project: Project, commits: Iterable[str]) -> list[str]:
    asked = "\n".join(filter(None, commits))
    if not project.git_dir or not asked:
        return []
    answers = _ask_git(project, "cat-file", "--batch-check", stdin=asked).splitlines()
    return [line.split()[0] for line in answers if " commit " in line]


def _symbolic_ref(project: Project, git_dir: Path, name: str) -> str:
    if (git_dir / "reftable").is_dir():
        return _ask_git(project, "symbolic-ref", "--quiet", name)
    try:
        text = os.fsdecode((git_dir / name).read_bytes())
    except OSError:
        return ""
    return text.removeprefix("ref:").strip() if text.startswith("ref:") else ""


def _ask_git(project: Project, *arguments: str, stdin: str = "") -> str:
    """Only git itself reads every kind of repository. It is asked where plain files do not tell."""
    import subprocess  # Slow to import, and few projects need it.

    env = {name: value for name, value in environment.current().items() if not name.startswith("GIT_")}
    env["GIT_NO_LAZY_FETCH"] = "1"  # A partial clone would ask its remote for a commit that it lacks.
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=project.root, env=env, input=stdin.encode(), capture_output=True, timeout=5
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return os.fsdecode(done.stdout).strip()
