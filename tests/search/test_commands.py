import json
import shutil
import sys
import time

from gitmem.index.model import DEFAULT_MODEL, _folder
from gitmem.store import enforced
from tests.kit import Agent

MODEL_FOLDER = str(_folder(DEFAULT_MODEL))


def test_search_survives_a_damaged_and_a_deleted_index(either):
    either.remember("Never pass --no-verify to git")
    either("index")
    for path in (either.home / "cache").rglob("*.seg"):
        path.write_bytes(path.read_bytes()[:50])
    either.stop()
    assert either.found("use --no-verify?") == ["Never pass --no-verify to git"]
    either.stop()
    shutil.rmtree(either.home / "cache")
    assert either.found("vreify") == ["Never pass --no-verify to git"]


def test_a_model_folder_finds_by_meaning_unless_switched_off(machines, model):
    gitmem = machines(GITMEM_SEMANTIC="1", GITMEM_MODEL=MODEL_FOLDER)
    gitmem.remember("The site went down for an hour when the disk filled up")
    gitmem("index")
    assert "meaning" in gitmem("search", "--explain", "server ran out of storage space")
    assert [gitmem.run("search", word).stderr.count("Did you mean") for word in ("filed", "fillde")] == [0, 1]
    assert gitmem.found("server ran out of storage space", env={"GITMEM_SEMANTIC": "0"}) == []


def test_a_limit_may_be_any_size(gitmem):
    gitmem.remember("Staging listens on port 8443")
    assert gitmem.found("port", "--limit", sys.maxsize) == ["Staging listens on port 8443"]


def test_a_damaged_model_cache_costs_neither_a_prompt_nor_a_search(machines, tmp_path):
    reference = tmp_path / "hub/models--acme--encoder/refs/main"
    reference.parent.mkdir(parents=True)
    reference.write_bytes(b"\xff\xfe")
    gitmem = machines(GITMEM_SEMANTIC="1", GITMEM_MODEL="acme/encoder", HF_HUB_CACHE=str(tmp_path / "hub"))
    gitmem.remember("Builds need Java 21")
    assert "Java 21" in Agent(gitmem).ask("Which Java do builds need?")
    assert gitmem.found("java") == ["Builds need Java 21"]


def test_the_command_takes_operators_suggests_a_spelling_and_prints_bare_ids(gitmem):
    kept = gitmem.remember("Never edit migrations that have been merged")
    gitmem.remember("Migrations run in Docker")
    assert gitmem("search", "migrat*", "NOT", "docker", "--ids") == f"{kept['id']}\n"
    done = gitmem.run("search", '"edit migratoins"')
    assert (done.stdout, done.stderr.splitlines()[-1]) == ("", 'Did you mean: "edit migrations"')


def test_a_search_mends_postings_that_are_damaged_in_the_middle_of_a_file(gitmem):
    with gitmem.open() as store:
        store.remember("Staging listens on port 8443")
    (path,) = (gitmem.home / "cache").rglob("*.seg")
    path.write_bytes(path.read_bytes().replace(b"W3Bl", b"????"))
    with gitmem.open() as store:
        assert len(store.search("staging")) == 1
    assert store.indexing.state() == (1, 0)


def test_an_open_store_takes_what_an_import_has_indexed(gitmem, monkeypatch):
    with gitmem.open() as reader, gitmem.open() as importer:
        reader.remember("Staging listens on port 8443")
        assert reader.cards_with("id", "n7") == []
        importer.import_lines(json.dumps({"id": f"n{n}", "content": f"Note {n}"}) for n in range(260))
        time.sleep(0.03)  # Fresher files are always read.
        monkeypatch.setattr("gitmem.index.repo_index.analysed", None)
        assert [hit.memory.id for hit in reader.search('"note 7"')] == [reader.cards_with("id", "n7")[0].id]
        assert len(reader.search("staging")) == 1


def test_a_flood_of_new_files_is_left_to_their_writer_only_until_someone_searches(gitmem, store):
    folder = store.folders()[0]
    for number in range(900):
        gitmem.write(f"acme--shop/fact/n{number}.md", "Pulled")
    folder.stale = True
    assert folder.awaits_import()
    assert len(store.search("pulled")) == 10
    assert not folder.awaits_import()


def test_a_hook_in_the_worker_does_not_index_a_flood_of_new_files(gitmem, store, monkeypatch):
    store.remember("Staging listens on port 8443")
    monkeypatch.setattr(store.runtime, "is_alone", False)
    for number in range(260):
        gitmem.write(f"acme--shop/fact/n{number}.md", "Pulled")
    hook = store.acting(deadline=time.monotonic() + 60)
    assert (len(hook.search("staging")), len(hook.search("pulled"))) == (1, 0)
    enforced.note_project(hook)
    assert not hook.folders()[0].is_level
    assert len(store.search("pulled")) == 10


def test_a_write_during_a_listing_of_the_files_is_kept(store, monkeypatch):
    memory = store.remember("Staging listens on port 8443")
    folder = store.folders()[0]

    def listing_from_before_the_write(repo):
        folder.written({memory.key: memory})
        assert not folder.is_level
        return []

    monkeypatch.setattr(folder.store_dir, "scan", listing_from_before_the_write)
    folder.stale = True
    folder.refresh()
    assert ([card.id for card in folder.cards()], folder.is_level) == ([memory.id], True)


def test_rules_are_indexed_first_and_session_records_last(gitmem, store):
    for type in ("session", "fact", "preference", "procedure"):
        gitmem.write(f"acme--shop/{type}/{type}.md", "Pulled")
    types = [card.type for card in store.folders()[0].cards()]
    assert (types[0], types[-1]) == ("preference", "session")


def test_the_index_of_the_first_release_gives_way(gitmem):
    with gitmem.open() as store:
        store.remember("Staging listens on port 8443")
    (path,) = (gitmem.home / "cache").rglob("*.toc")
    path.rename(old := path.with_name("0123.segment"))
    with gitmem.open() as store:
        assert len(store.search("staging")) == 1
    assert not old.exists()
