"""Features that need spaCy: lemmas, parts of speech, and dependency triples with back-off."""

import importlib.util
import itertools
from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING

from flagline.model.errors import FlaglineError, require_extra

if TYPE_CHECKING:
    from spacy.tokens import Doc

    from flagline.model.published.features import Extractor

PIPELINE = "en_core_web_sm"


def parse_extractor(wanted: Collection[str]) -> Extractor:
    require_extra("spacy", "spacy")
    if importlib.util.find_spec(PIPELINE) is None:
        raise FlaglineError(
            f"this needs spaCy's English: run `python -m spacy download {PIPELINE}`"
        )
    import spacy

    language = spacy.load(PIPELINE, exclude=["ner"] + ["parser"] * ("dependencies" not in wanted))

    def extract(sentences: Sequence[str]) -> list[set[str]]:
        return [set(features_of(parsed, wanted)) for parsed in language.pipe(sentences)]

    return extract


def features_of(sentence: Doc, wanted: Collection[str]) -> Iterator[str]:
    for word in sentence:
        if "lemmas" in wanted:
            yield f"lemma:{word.lemma_}"
        if "pos" in wanted:
            yield f"pos:{word.text}/{word.pos_}"
        if "dependencies" in wanted and word.head != word:
            # Either end, or both, backs off from the lemma to its part of speech.
            ends = itertools.product((word.head.lemma_, word.head.pos_), (word.lemma_, word.pos_))
            yield from (f"{word.dep_}:{head}>{dependent}" for head, dependent in ends)
