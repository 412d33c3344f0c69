from contextlib import closing
from pathlib import Path

from gitmem.state.database import VERSION, Database


def test_a_changed_schema_needs_a_new_version(tmp_path):
    """A home that is at this version already would never get the change."""
    (tmp_path / "local").mkdir()
    with closing(Database(tmp_path / "local/state.db")) as database:
        rows = database.run("SELECT sql FROM sqlite_master WHERE name NOT LIKE 'sqlite%' ORDER BY name")
    schema = "".join(" ".join(sql.split()) + ";\n" for (sql,) in rows)
    (found := tmp_path / f"schema-{VERSION}.sql").write_text(schema)

    recorded = Path(__file__).with_name(found.name)
    cure = f"Raise VERSION, migrate from the last one in Database._upgrade, and record {found} beside this test."
    assert recorded.exists() and schema == recorded.read_text(), cure
