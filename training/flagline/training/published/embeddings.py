"""Where a network's word vectors start: a GloVe or word2vec text file, or the bundled model."""

from collections import Counter
from collections.abc import Collection
from pathlib import Path

import numpy as np

from flagline.model.published.network import FIRST_WORD, PADDING
from flagline.model.published.options import NeuralOptions
from flagline.model.weights import Floats
from flagline.training.pretrained import Pretrained
from flagline.training.reading.lines import ReadError, open_bytes, read_lines

type Vectors = dict[str, Floats]

_RANDOM_RANGE = 0.05


def read_vectors(path: Path, wanted: Collection[str]) -> Vectors:
    """Words are compared in lower case. These files put the commonest spelling first."""
    vectors: Vectors = {}
    size = 0
    with open_bytes(path) as source:
        for number, line in read_lines(source, path):
            fields = line.split(maxsplit=1)
            word = fields[0].lower() if fields else ""
            if not fields or (size and (word not in wanted or word in vectors)):
                continue
            values = "".join(fields[1:]).split()
            if not size and len(values) == 1 and (word + values[0]).isdecimal():
                continue  # word2vec's header: how many words, and their size
            if size and len(values) > size and not _is_number(values[0]):
                continue  # GloVe has a few words with spaces in them
            size = size or len(values)
            vector = _vector(values, size, f"{path}, line {number}")
            if word in wanted:
                vectors[word] = vector
    if not vectors:
        raise ReadError(f"{path} has a vector for none of the training words")
    return vectors


def _vector(values: list[str], size: int, where: str) -> Floats:
    if not size or len(values) != size or not all(map(_is_number, values)):
        numbers = f"{size} numbers" if size > 1 else "its numbers"
        raise ReadError(
            f"{where}: expected a word, then {numbers} with spaces between them, "
            "as in GloVe's and word2vec's text files (not their binary ones)"
        )
    return np.array(values, np.float32)


def _is_number(text: str) -> bool:
    try:
        return abs(float(text)) < 1e30
    except ValueError:
        return False


def bundled_vectors(start: Pretrained, size: int) -> Vectors:
    return dict(zip(start.tokenizer.pieces, start.embeddings(size).numpy(), strict=True))


def first_embedding(
    counts: Counter[str], vectors: Vectors, options: NeuralOptions, rng: np.random.Generator
) -> tuple[list[str], Floats]:
    """The words that get a row of their own, and the whole table."""

    def has_own_row(word: str, count: int) -> bool:
        # A word seen once stays unknown, so that the shared vector has something to learn from.
        return word in vectors or (count > 1 and (options.unknown == "random" or not vectors))

    words = [word for word, count in counts.most_common() if has_own_row(word, count)]
    words = words[: options.most_words]
    size = len(next(iter(vectors.values()))) if vectors else options.embedding_size
    table = rng.uniform(-_RANDOM_RANGE, _RANDOM_RANGE, (FIRST_WORD + len(words), size))
    table[PADDING] = 0
    for row, word in enumerate(words, FIRST_WORD):
        table[row] = vectors.get(word, table[row])
    return words, table.astype(np.float32)
