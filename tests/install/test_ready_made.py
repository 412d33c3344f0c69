"""hooks/ holds what `install` writes. To bring it up to date, run this test with UPDATE_HOOKS=1."""

import os
from pathlib import Path

import pytest

from gitmem import program
from gitmem.install import NAMES, host_named

HOOKS = Path(__file__).parents[2] / "hooks"


@pytest.mark.parametrize("name", NAMES)
def test_the_ready_made_config_is_what_install_writes(machine, monkeypatch, name):
    monkeypatch.setattr(program, "executable", lambda: Path("gitmem"))
    folder = host_named(name).config_folder(machine.home, machine.env)

    written = {
        HOOKS / name / (path.relative_to(folder) if path.is_relative_to(folder) else path.name.lstrip(".")): data
        for path, _, data, _ in machine.install(name)
        if path.suffix != ".md"  # That is templates/rules.md.
    }

    for path, data in written.items() if os.environ.get("UPDATE_HOOKS") else ():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    assert {path: path.read_bytes() for path in (HOOKS / name).rglob("*") if path.is_file()} == written
