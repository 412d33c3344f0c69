import random
import shlex

import pytest

from gitmem.hosts.shell import commands


def simple_commands(line):
    return [command.words for command in commands(line) if command.program and not command.script]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("cd web && sudo -u ci env X=1 /usr/bin/npm install lodash | tail -1", "cd web; npm install lodash; tail -1"),
        ("timeout 5s bash -lc 'npm i; npm test > out 2>&1'", "npm i; npm test"),
        ("uv pip install x; uv run pytest; poetry install", "uv pip install x; uv run pytest; poetry install"),
        ("git commit -m 'npm install' # npm ci", "git commit -m npm install"),
        ("cat > a.md <<EOF\nnpm install\nEOF", "cat"),
        (r"find -execdir npm ci \; -ok rm {} +", "find -execdir npm ci ; -ok rm {} +; npm ci; rm {}"),
        ("command -v npm", "command -v npm"),
        (r"C:\tools\npm.cmd ci; cmd /c 7z x a.zip", "npm ci; 7z x a.zip"),
    ],
)
def test_the_programs_that_a_line_runs(line, expected):
    assert "; ".join(map(" ".join, simple_commands(line))) == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [("X=1 uv run --with rich python3 -m pytest -x", "pytest -x"), ("npx -y tsc", "tsc"), ("uv sync", "uv sync")],
)
def test_what_a_runner_launches(line, expected):
    [command] = commands(line)

    assert command.launched().words == expected.split()


def test_quoted_arguments_come_back_as_they_were():
    rng = random.Random(5)
    for _ in range(500):
        arguments = ["".join(rng.choices("ab '\"$;&|>(`#=*é", k=rng.randrange(1, 9))) for _ in range(3)]

        assert simple_commands(shlex.join(["prog", *arguments])) == [["prog", *arguments]]
