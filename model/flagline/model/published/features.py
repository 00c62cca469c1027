"""The linear systems' features: which words, n-grams and parses a sentence has."""

import itertools
from collections.abc import Callable, Iterator, Sequence

from flagline.model.published.options import LinearOptions
from flagline.model.words import words_in

# Sentences to the features of each.
type Extractor = Callable[[Sequence[str]], list[set[str]]]

_NGRAMS = {"words": 1, "bigrams": 2, "trigrams": 3}
_PLACEHOLDERS = {"user", "url"}  # OLID's, for mentions and links
_ABBREVIATIONS = {
    "can't": "can not", "won't": "will not", "u": "you", "ur": "your", "r": "are", "ppl": "people",
    "bc": "because", "gonna": "going to", "wanna": "want to", "idk": "i do not know",
}  # fmt: skip
_ENDINGS = {"n't": "not", "'re": "are", "'m": "am", "'ll": "will", "'ve": "have", "'d": "would"}


def extractor(options: LinearOptions) -> Extractor:
    sizes = [size for name, size in _NGRAMS.items() if name in options.features]

    def ngrams(sentences: Sequence[str]) -> list[set[str]]:
        return [
            set(_ngrams(_plain(words) if options.plain else words, sizes))
            for words in map(words_in, sentences)
        ]

    if set(options.features) <= _NGRAMS.keys():
        return ngrams
    from flagline.model.published.parses import parse_extractor

    return combined(ngrams, parse_extractor(options.features))


def combined(*extractors: Extractor) -> Extractor:
    def extract(sentences: Sequence[str]) -> list[set[str]]:
        found = zip(*(each(sentences) for each in extractors), strict=True)
        return [set().union(*sets) for sets in found]

    return extract


def of_comments(of_sentences: Sequence[set[str]], bounds: Sequence[int]) -> list[set[str]]:
    return [set().union(*of_sentences[first:last]) for first, last in itertools.pairwise(bounds)]


def _ngrams(words: list[str], sizes: Sequence[int]) -> Iterator[str]:
    for size in sizes:
        yield from map(" ".join, zip(*(words[at:] for at in range(size)), strict=False))


def _plain(words: list[str]) -> list[str]:
    kept = (word for word in words if word[0].isalnum() and word not in _PLACEHOLDERS)
    return [part for word in kept for part in _expanded(word).split()]


def _expanded(word: str) -> str:
    if word in _ABBREVIATIONS or "'" not in word:
        return _ABBREVIATIONS.get(word, word)
    for ending, meaning in _ENDINGS.items():
        if word.endswith(ending):
            return f"{word.removesuffix(ending)} {meaning}"
    return word
