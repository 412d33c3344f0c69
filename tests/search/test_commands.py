import shutil
import subprocess
import sys

from gitmem.index.model import DEFAULT_MODEL, _folder
from tests.kit import Agent, eventually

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


def test_a_limit_may_be_any_size(gitmem):
    gitmem.remember("Staging listens on port 8443")
    assert gitmem.found("port", "--limit", sys.maxsize) == ["Staging listens on port 8443"]


def test_a_damaged_model_cache_costs_neither_a_prompt_nor_a_search(machines, tmp_path):
    reference = tmp_path / "hub" / f"models--{DEFAULT_MODEL.replace('/', '--')}" / "refs" / "main"
    reference.parent.mkdir(parents=True)
    reference.write_bytes(b"\xff\xfe")
    gitmem = machines(GITMEM_SEMANTIC="1", HF_HUB_CACHE=str(tmp_path / "hub"))
    gitmem.remember("Warm")
    Agent(gitmem).ask("Remember that builds need Java 21")
    assert eventually(lambda: gitmem.found("java")) == ["Builds need Java 21"]


def test_a_thread_that_outlives_the_main_one_can_search_by_meaning(machines, model):
    gitmem = machines(GITMEM_SEMANTIC="1", GITMEM_MODEL=MODEL_FOLDER)
    script = """if True:
        import threading, gitmem
        store = gitmem.Store()
        store.remember("Staging listens on port 8443")
        store.search("warm")
        threading.Thread(target=lambda: (threading.main_thread().join(), print(len(store.search("port"))))).start()
    """
    done = subprocess.run([sys.executable, "-c", script], env=gitmem.env, cwd=gitmem.project, capture_output=True)
    assert (done.stdout, done.stderr) == (b"1\n", b"")
