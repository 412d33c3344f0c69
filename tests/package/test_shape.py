"""The layout that docs/architecture.md describes."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

SOURCE = Path(__file__).parents[2] / "gitmem"
FRONTS = {"entry", "cli", "mcp", "web", "doctor", "__main__"}
# From the bottom up. Below the first are `memory/` and the modules beside it, which anyone may use.
LAYERS = [
    {"git", "hosts"},
    {"state"},
    {"index"},
    {"search"},
    {"store"},
    {"history"},
    {"sync"},
    {"learn", "review"},
    {"recall"},
    {"capture"},
    {"install", "importers", "exporters"},
    {"api"},
    {"worker"},
    FRONTS,
]
LEVEL = {name: number for number, row in enumerate(LAYERS, 1) for name in row}
FILES = {".".join(path.relative_to(SOURCE).with_suffix("").parts): path for path in SOURCE.rglob("*.py")}


def imports_of(name):
    """The files that it imports, also inside functions and for type checks."""
    for node in ast.walk(ast.parse(FILES[name].read_text())):
        if isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] == "gitmem":
            module = node.module.removeprefix("gitmem")
            for alias in node.names:
                full = f"{module}.{alias.name}"
                candidates = (full, f"{full}.__init__", module, f"{module}.__init__")
                yield next(each[1:] for each in candidates if each[1:] in FILES)


# The package's own `__init__` imports nothing until a name is used.
IMPORTS = {name: set(imports_of(name)) - {"__init__"} for name in FILES if name != "__init__"}
EDGES = sorted((name, target) for name, targets in IMPORTS.items() for target in targets)


def package(name):
    return name.partition(".")[0]


def test_imports_run_one_way():
    assert [edge for edge in EDGES if LEVEL.get(package(edge[1]), 0) > LEVEL.get(package(edge[0]), 0)] == []


def test_no_files_import_each_other_in_a_cycle():
    assert set(TopologicalSorter(IMPORTS).static_order()) == set(IMPORTS)


def test_fronts_use_nothing_beneath_store():
    beneath = [
        edge for edge in EDGES if package(edge[0]) in FRONTS and 0 < LEVEL.get(package(edge[1]), 0) < LEVEL["api"]
    ]
    fronts = [name for name in FILES if package(name) in FRONTS]
    assert beneath + [name for name in fronts if re.search(r"\._memories\b", FILES[name].read_text())] == []


def test_all_sql_is_in_state():
    sql = re.compile(r"\b(SELECT .* FROM|INSERT (OR \w+ )?INTO|DELETE FROM|UPDATE \w+ SET|PRAGMA) ")
    holders = [name for name, path in FILES.items() if package(name) != "state" and sql.search(path.read_text())]
    assert holders == ["hosts.transcripts.opencode"]  # It reads OpenCode's own database.
