import shutil

from gitmem.search.model import DEFAULT_MODEL, _folder

MODEL_FOLDER = str(_folder(DEFAULT_MODEL))


def test_search_survives_a_damaged_and_a_deleted_index(either):
    either.remember("Never pass --no-verify to git")
    either("index")
    for path in (either.home / "cache").rglob("*.segment"):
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
    assert gitmem.found("server ran out of storage space", env={"GITMEM_SEMANTIC": "0"}) == []
