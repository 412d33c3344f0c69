"""The local embedding model: finding it, fetching it and running it."""

import hashlib
import os
import threading
from collections.abc import Iterable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from gitmem import environment
from gitmem.errors import GitmemError
from gitmem.home import expand
from gitmem.index import cachefile, heap, phrases
from gitmem.text import one_line

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"  # The bars for injection were set for these weights.
MAX_TOKENS = 128
TOKENIZER = "tokenizer.json"
WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")  # best first
_EXTRA = ("huggingface_hub", "onnxruntime", "tokenizers")

_loaded: dict[Path, "Model"] = {}  # at most one: each takes some 70 MB
_loading = threading.Lock()

Vector = NDArray[np.float32]


class DownloadFailed(GitmemError):
    """The model could not be fetched."""


class Model:
    """A sentence encoder in ONNX form, mean-pooled and run on one core. Threads may share it."""

    def __init__(self, folder: Path, weights: Path, cache: Path | None) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Its official builds report to Microsoft unless told before import.
        import onnxruntime  # Both are optional.
        import tokenizers

        tokenizer = tokenizers.Tokenizer.from_file(str(folder / TOKENIZER))
        tokenizer.padding = None
        self._tokenizer = tokenizer.compile()
        self._truncation = tokenizers.Truncation
        self._tokenizing = threading.Lock()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])
        self._inputs = [item.name for item in self._session.get_inputs()]
        stat = weights.stat()
        self.id = hashlib.sha256(f"{weights.resolve()} {stat.st_size} {stat.st_mtime_ns}".encode()).hexdigest()[:16]
        self.routine, self.foreign, these, those = self._banks(cache)
        self.dimensions: int = self.routine.shape[1]
        self._baseline = max(float(np.vecdot(these, those).mean()), 0)

    @classmethod
    def load(cls, name_or_folder: str, cache: Path | None = None) -> "Model | None":
        """Never touches the network. None without the `semantic` extra or without usable files."""
        folder = _folder(name_or_folder)
        if not has_runtime() or not (weights := _weights(folder)):
            return None
        try:
            return cls(folder, weights, cache)
        except Exception:  # onnxruntime's errors have no narrower base, and keywords must work with a damaged model.
            return None
        finally:
            heap.trim()

    def embed(self, text: str, max_tokens: int = MAX_TOKENS) -> Vector:
        """A unit vector for the start of `text`. One text a run: in a batch, int8 rounding depends on the others."""
        text = text[: max_tokens * 12].encode(errors="replace").decode()
        ids = np.array([self._ids(text, max_tokens)], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vector: Vector = self._session.run(None, {name: inputs[name] for name in self._inputs})[0][0].mean(axis=0)
        return vector / np.linalg.norm(vector)

    def embed_together(self, texts: Iterable[str]) -> Vector:
        vector: Vector = self._embed_each(texts).sum(axis=0)
        return vector / np.linalg.norm(vector)

    def knows(self, word: str) -> bool:
        """Whether it is a common word, which the tokenizer keeps in one piece between its two marks."""
        return len(self._ids(word, MAX_TOKENS)) <= 3

    def calibrated(self, cosines: NDArray[Any]) -> NDArray[Any]:
        """Stretched so that unrelated texts score about 0. Some models give them 0.7."""
        return np.asarray((cosines - self._baseline) / (1 - self._baseline))

    def _ids(self, text: str, max_tokens: int) -> list[int]:
        with self._tokenizing:  # It would keep 2 MB for good for each thread that used it at the same time as another.
            return list(self._tokenizer.encode(text, truncation=self._truncation(max_length=max_tokens)).ids)

    def _banks(self, cache: Path | None) -> list[Vector]:
        """The built-in phrases' vectors, kept in `cache` because making them would add half to every load."""
        banks = phrases.ROUTINE, phrases.FOREIGN, *zip(*phrases.UNRELATED, strict=True)
        with suppress(cachefile.Damaged):
            if cache and (kept := cachefile.read(cache / "phrases"))[:2] == (self.id, banks):
                return [np.array(bank, np.float32) for bank in kept[2]]
        vectors = [self._embed_each(bank) for bank in banks]
        with suppress(OSError):
            if cache:
                cachefile.write(cache / "phrases", (self.id, banks, [bank.tolist() for bank in vectors]))
        return vectors

    def _embed_each(self, texts: Iterable[str]) -> Vector:
        return np.array([self.embed(text) for text in texts])


def shared(name: str, cache: Path, patience: float | None = None) -> Model | None:
    """This process's one copy. None if it is not installed, or is still loading after `patience` seconds."""

    def load() -> None:
        with _loading:
            if folder not in _loaded and (model := Model.load(str(folder.absolute()), cache)):
                _loaded.clear()
                _loaded[folder] = model

    if (folder := _folder(name)) not in _loaded:
        loader = threading.Thread(target=load, daemon=True)
        loader.start()
        loader.join(patience)
    return _loaded.get(folder)


def state(name: str) -> Literal["ready", "no-extra", "no-model"]:
    if not has_runtime():
        return "no-extra"
    return "ready" if _weights(_folder(name)) else "no-model"


def download(name: str) -> None:
    """Fetch a model into the Hugging Face cache, with progress on stderr, unless it is there."""
    if not has_runtime():
        raise DownloadFailed("Search by meaning needs the `semantic` extra; reinstall gitmem with it.")
    if _weights(_folder(name)):
        return
    if _is_path(name):
        raise DownloadFailed(f"{name} lacks {TOKENIZER} or {WEIGHTS[-1]}; add them or choose another model.")
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    import huggingface_hub  # optional, and slow to import

    try:
        revision = DEFAULT_REVISION if name == DEFAULT_MODEL else None
        offered = huggingface_hub.list_repo_files(name, revision=revision)
        weights = [file for file in WEIGHTS if file in offered]
        for file in (TOKENIZER, weights[0]) if weights else ():
            huggingface_hub.hf_hub_download(name, file, revision=revision, cache_dir=_hub_cache())
    except Exception as error:  # The hub's own errors, its HTTP client's and the disk's share no base.
        cause = one_line(str(error) or type(error).__name__)
        raise DownloadFailed(f"Could not download {name} ({cause}); run `gitmem index` to try again.") from error
    if not weights:
        raise DownloadFailed(f"{name} has no ONNX weights; choose a model that has, such as {DEFAULT_MODEL}.")


def has_runtime() -> bool:
    return all(map(find_spec, _EXTRA))


def _is_path(name: str) -> bool:
    return _path(name).is_absolute()


def _folder(name: str) -> Path:
    """Follows the hub's documented cache layout, because importing its client takes longer than a hook may run."""
    if _is_path(name):
        return _path(name)
    repo = _hub_cache() / f"models--{name.replace('/', '--')}"
    if name == DEFAULT_MODEL:
        return repo / "snapshots" / DEFAULT_REVISION
    try:
        return repo / "snapshots" / (repo / "refs" / "main").read_text().strip()
    except (OSError, UnicodeError):
        return repo


def _hub_cache() -> Path:
    env = environment.current()
    home = env.get("HF_HOME") or f"{env.get('XDG_CACHE_HOME') or '~/.cache'}/huggingface"
    return _path(env.get("HF_HUB_CACHE") or f"{home}/hub")


def _path(text: str) -> Path:
    return Path(expand(text, environment.current()))


def _weights(folder: Path) -> Path | None:
    if not (folder / TOKENIZER).is_file():
        return None
    return next((folder / name for name in WEIGHTS if (folder / name).is_file()), None)
