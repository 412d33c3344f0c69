import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from gitmem.errors import GitmemError
from gitmem.files import write_atomically
from gitmem.index import model as models
from gitmem.search import ranking
from gitmem.search.query import Query
from gitmem.state.notices import Notices


def never():
    return False


def test_a_memory_is_found_by_meaning_alone_and_nonsense_finds_nothing(rules, model):
    rules.model = model
    rules.write("outage", "The site went down for an hour when the disk filled up")
    best = rules.matches("server ran out of storage space")[0]
    assert (best.card.id, best.terms, "meaning" in best.reasons) == ("outage", frozenset(), True)
    assert rules.find("zzzqqq") == rules.find("giraffe") == []


def test_a_memory_without_its_vector_yet_is_still_recalled(rules, model):
    rules.index.embed(model, never)
    rules.write("redis", "Redis evicts keys after one hour")
    found = ranking.search([rules.index], Query("when does redis evict keys?", strict=True), model)
    assert [match.card.id for match in found] == ["redis"]


def test_vectors_are_kept_by_content_and_work_can_stop(rules, model):
    assert rules.index.embed(model, lambda: True) == 6
    assert rules.index.embed(model, iter([False, False, True, True]).__next__) == 4
    assert rules.index.embed(model, never) == 0
    rules.index.save()
    rules.index = rules.reopened()
    rules.write("copy", "Staging listens on port 8443")
    rules.write("port", "Staging listens on port 9000")
    assert rules.index.embed(model, lambda: True) == 1


def test_a_truncated_vector_file_loses_only_its_end(rules, model):
    rules.index.embed(model, never)
    rules.index.save()
    (path,) = rules.cache.glob("*.vectors")
    path.write_bytes(path.read_bytes()[:-5])
    assert rules.reopened().embed(model, lambda: True) == 1
    assert rules.index.embed(model, never) == 0
    assert rules.reopened().embed(model, lambda: True) == 0


def test_vectors_of_old_texts_go_once_they_are_most_of_the_file(rules, model, monkeypatch):
    monkeypatch.setattr("gitmem.index.vectors._SPARE", 0)
    rules.index.embed(model, never)
    (path,) = rules.cache.glob("*.vectors")
    size = path.stat().st_size
    for port in range(8):
        rules.write("port", f"Staging listens on port {port}")
        rules.index.embed(model, never)
    assert (path.stat().st_size, rules.index.unembedded(model)) == (size, set())


def test_a_file_that_changed_under_the_index_leaves_no_work_to_spin_on(rules, model):
    (rules.root / rules.key("port")).write_text("Something else")
    assert rules.index.embed(model, never) == 0


def test_all_cores_give_the_vectors_that_one_gives(rules, model):
    alone = rules.rebuilt()
    alone.embed(model, never)
    with ThreadPoolExecutor(2) as pool:
        rules.index.embed(model, never, pool.map)
    asked = model.embed("staging"), alone.view().columns["passage"]
    assert rules.index.unembedded(model) == set()
    assert rules.index.vectors(model).cosines(*asked).tolist() == alone.vectors(model).cosines(*asked).tolist()


def test_the_default_model_is_the_pinned_revision_whatever_main_is(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(models, "has_runtime", lambda: True)
    repo = tmp_path / f"models--{models.DEFAULT_MODEL.replace('/', '--')}"
    write_atomically(repo / "refs/main", b"newer")
    for revision, state in (("newer", "no-model"), (models.DEFAULT_REVISION, "ready")):
        for name in ("tokenizer.json", "model.onnx"):
            write_atomically(repo / "snapshots" / revision / name, b"")
        assert models.state(models.DEFAULT_MODEL) == state


def test_without_onnx_runtime_keywords_work_and_the_user_is_told_once(machines, monkeypatch):
    monkeypatch.setattr(models, "has_runtime", lambda: False)
    with machines(GITMEM_SEMANTIC="1", GITMEM_MODEL="/nowhere").open() as store:
        store.remember("Staging listens on port 8443")
        assert len(store.search("port")) == 1
        assert len(Notices(store._memories.database).waiting("")) == 1
        assert "keywords only" in store.indexing.prepare()
        store.search("port")
        assert store.indexing.prepare() == ""


def test_a_missing_or_damaged_model_is_none(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    assert models.state(models.DEFAULT_MODEL) != "ready"
    assert models.Model.load(models.DEFAULT_MODEL) is None
    with pytest.raises(GitmemError, match=r"tokenizer\.json|semantic"):
        models.download(str(tmp_path))
    (tmp_path / "tokenizer.json").write_text("{")
    (tmp_path / "model.onnx").write_text("junk")
    assert models.Model.load(str(tmp_path)) is None


def test_built_in_phrases_are_embedded_once_and_again_if_their_file_is_damaged(model, tmp_path, monkeypatch):
    (tmp_path / "phrases").write_text("junk")
    assert (models.Model.load(models.DEFAULT_MODEL, tmp_path).routine == model.routine).all()
    monkeypatch.delattr(models.Model, "embed")
    assert (models.Model.load(models.DEFAULT_MODEL, tmp_path).foreign == model.foreign).all()


def test_loading_the_model_turns_its_runtimes_telemetry_off(model):
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"


def test_tokens_and_excerpts_import_nothing_heavy():
    code = "import sys, gitmem.search.excerpt; print({'numpy', 'whoosh.index', 'onnxruntime'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
