import os
import subprocess
import sys

import pytest

from gitmem.errors import GitmemError
from gitmem.index import model as models
from gitmem.search import ranking
from gitmem.search.query import Query


def never():
    return False


def test_a_memory_is_found_by_meaning_alone_and_nonsense_finds_nothing(rules, model):
    rules.model = model
    rules.write("outage", "The site went down for an hour when the disk filled up")
    best = rules.matches("server ran out of storage space")[0]
    assert (best.card.id, best.terms, "meaning" in best.reasons) == ("outage", frozenset(), True)
    assert rules.find("zzzqqq") == rules.find("giraffe") == []


def test_a_memory_without_its_vector_yet_is_still_recalled(rules, model):
    rules.shelf.embed(model, never)
    rules.write("redis", "Redis evicts keys after one hour")
    found = ranking.search([rules.shelf], Query("when does redis evict keys?", strict=True), model)
    assert [match.card.id for match in found] == ["redis"]


def test_vectors_are_kept_by_content_and_work_can_stop(rules, model):
    assert rules.shelf.embed(model, lambda: True) == 6
    assert rules.shelf.embed(model, iter([False, False, True]).__next__) == 4
    assert rules.shelf.embed(model, never) == 0
    rules.shelf.save()
    rules.shelf = rules.reopened()
    rules.write("copy", "Staging listens on port 8443")
    rules.write("port", "Staging listens on port 9000")
    assert rules.shelf.embed(model, lambda: True) == 1


def test_a_truncated_vector_file_loses_only_its_end(rules, model):
    rules.shelf.embed(model, never)
    rules.shelf.save()
    (path,) = rules.cache.glob("*.vectors")
    path.write_bytes(path.read_bytes()[:-5])
    assert rules.reopened().embed(model, lambda: True) == 1
    assert rules.shelf.embed(model, lambda: True) == 0
    assert rules.reopened().embed(model, lambda: True) == 0


def test_a_file_that_changed_under_the_index_leaves_no_work_to_spin_on(rules, model):
    (rules.root / rules.key("port")).write_text("Something else")
    assert rules.shelf.embed(model, never) == 0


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
    code = "import sys, gitmem.search.excerpt; print({'numpy', 'whoosh', 'onnxruntime'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
