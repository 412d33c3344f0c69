import sqlite3
from contextlib import closing
from pathlib import Path

from gitmem.state.database import VERSION, Database
from gitmem.state.told import Start, Starts


def schema_of(database):
    rows = database.run("SELECT sql FROM sqlite_master WHERE name NOT LIKE 'sqlite%' ORDER BY name")
    return "".join(" ".join(sql.split()) + ";\n" for (sql,) in rows)


def recorded(version):
    return Path(__file__).with_name(f"schema-{version}.sql")


def test_a_changed_schema_needs_a_new_version(tmp_path):
    """A home that is at this version already would never get the change."""
    with closing(Database(tmp_path / "state.db")) as database:
        (found := tmp_path / recorded(VERSION).name).write_text(schema := schema_of(database))

    cure = f"Raise VERSION, and record {found} beside this test."
    assert recorded(VERSION).exists() and schema == recorded(VERSION).read_text(), cure


def test_an_upgrade_keeps_every_value_that_still_has_a_column(tmp_path):
    with closing(sqlite3.connect(tmp_path / "state.db")) as old, old:
        statements = sorted(recorded(2).read_text().splitlines(), key=lambda line: "INDEX" in line)
        old.executescript("".join(statements) + "CREATE TABLE retired (text TEXT); PRAGMA user_version = 2")
        before = {}
        for (table,) in old.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"):
            columns = old.execute("SELECT name, type FROM pragma_table_info(?)", [table])
            before[table] = row = {name: name if kind == "TEXT" else 7 for name, kind in columns}
            old.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", list(row.values()))

    with closing(Database(tmp_path / "state.db")) as database:
        assert schema_of(database) == recorded(VERSION).read_text()
        for table in database.tables():
            if row := before.get(table.name):
                [after] = map(dict, database.run(f"SELECT * FROM {table.name}"))
                assert after == {name: row.get(name, value) for name, value in after.items()}
        assert Starts(database, "store").get("key") == Start("owed", True, "given", 7, 7, repo="")
