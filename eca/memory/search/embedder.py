"""Measures similarity of meaning with a small ONNX model. It needs the `embeddings` extra."""

from collections.abc import Callable, Sequence
from functools import cache

from sqlalchemy import select

from eca.core.database import Database
from eca.core.errors import UsageError, how_to_install
from eca.core.files import expand_home
from eca.core.tables import EMBEDDING
from eca.memory.search.catalogue import Passage

try:
    import numpy as np
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from numpy.typing import NDArray
    from tokenizers import Tokenizer, Truncation
except ImportError as error:
    raise UsageError(f"An embedder is set, but {error.name} is missing. {how_to_install('embeddings')}") from None

DEFAULT = "Xenova/all-MiniLM-L6-v2"
_FILES = ("onnx/model_quantized.onnx", "tokenizer.json")
_MAX_TOKENS = 128
_BATCH = 256  # passages between two writes, so that a stopped run keeps the vectors that it has computed
_MAX_RESULTS = 1000
_MIN_SAMPLE = 30
_MAX_BASELINE = 0.1  # a cosine; used in place of the median when the passages are few and all alike

Vectors = NDArray[np.float32]


class Embedder:
    def __init__(self, name: str) -> None:
        self.name = DEFAULT if name == "default" else name
        try:
            model, tokenizer = (self._file(each) for each in _FILES)
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = 1
            self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
            self._tokenizer = Tokenizer.from_file(tokenizer).compile()
        except Exception as error:  # the three libraries share no narrower exception class
            raise UsageError(
                f"Cannot load the embedder {self.name}: {error}\nSet `embedder` to `default`, or to a Hugging Face "
                f"repository or a folder that holds {' and '.join(_FILES)}."
            ) from None
        self._inputs = {each.name for each in self._session.get_inputs()}

    def embed(self, text: str) -> Vectors:
        """Return a text's unit vector.

        Texts are not batched, because a quantized model's result would then depend on the rest of the batch.
        """
        encoded = self._tokenizer.encode(text, padding=None, truncation=Truncation(max_length=_MAX_TOKENS))
        ids = np.array([encoded.ids], dtype=np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean: Vectors = self._session.run(None, {name: given[name] for name in self._inputs})[0][0].mean(axis=0)
        return mean / np.linalg.norm(mean)

    def _file(self, name: str) -> str:
        folder = expand_home(self.name)
        return str(folder / name) if folder.is_dir() else hf_hub_download(self.name, name)


@cache
def load_embedder(name: str) -> Embedder:
    return Embedder(name)


class PassageVectors:
    """The vectors of a catalogue's passages. Each is computed when a search first needs it, and is then stored."""

    def __init__(self, database: Database, embedder: Embedder) -> None:
        self._database = database
        self._embedder = embedder
        self._ids: list[int] = []
        self._vectors: Vectors = np.empty((0, 0), np.float32)

    def similarities(
        self, query: str, passages: Sequence[Passage], texts: Callable[[Sequence[Passage]], list[str]]
    ) -> dict[int, float]:
        """Return how much more similar to the query each passage is than a typical passage.

        The result is keyed by position, most similar first.
        """
        if self._ids and self._ids[0] != passages[0].id:
            self._ids = []
        if new := passages[len(self._ids) :]:
            batches = [self._load(new[start : start + _BATCH], texts) for start in range(0, len(new), _BATCH)]
            self._vectors = np.concatenate([self._vectors, *batches] if self._ids else batches)
            self._ids += (passage.id for passage in new)
            # Vectors are centred on their mean, since what all passages share cannot tell them apart. The mean of only
            # a few passages is unreliable, so it is shrunk towards zero.
            self._mean = self._vectors.sum(axis=0) / (len(self._vectors) + _MIN_SAMPLE)
            self._lengths = np.sqrt(1 - 2 * self._vectors @ self._mean + self._mean @ self._mean)
        query_vector = self._embedder.embed(query)
        if len(passages) > _MIN_SAMPLE:
            query_vector -= self._mean * (query_vector @ self._mean) / (self._mean @ self._mean)
        cosines = (
            (self._vectors @ query_vector - self._mean @ query_vector) / self._lengths / np.linalg.norm(query_vector)
        )
        baseline = min(float(np.median(cosines)), _MAX_BASELINE)
        nearest = np.argsort(-cosines)[:_MAX_RESULTS]
        return {
            int(position): float(cosines[position]) - baseline for position in nearest if cosines[position] > baseline
        }

    def _load(self, passages: Sequence[Passage], texts: Callable[[Sequence[Passage]], list[str]]) -> Vectors:
        name, ids = self._embedder.name, [passage.id for passage in passages]
        stored = select(EMBEDDING.c.passage, EMBEDDING.c.vector).where(EMBEDDING.c.model == name)
        stored = stored.where(EMBEDDING.c.passage.in_(ids))
        found = {row.passage: row.vector for row in self._database.rows(stored)}
        if missing := [passage for passage in passages if passage.id not in found]:
            made = [self._embedder.embed(text).astype(np.float16).tobytes() for text in texts(missing)]
            found |= {passage.id: vector for passage, vector in zip(missing, made, strict=True)}
            rows = [{"passage": each.id, "model": name, "vector": found[each.id]} for each in missing]
            self._database.write(self._database.insert_new(EMBEDDING), rows)  # a fork may have stored them first
        return np.array([np.frombuffer(found[each], np.float16) for each in ids], np.float32)
