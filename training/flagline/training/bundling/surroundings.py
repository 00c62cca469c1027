"""What may befall a sentence without changing what it says: small talk, links, a disguise."""

import random
from collections.abc import Sequence
from functools import cache

from flagline.model.classifier import Classifier
from flagline.model.errors import FlaglineError
from flagline.model.second_look import CONTEXT_AFTER, CONTEXT_BEFORE
from flagline.model.sentences import LONGEST_SENTENCE
from flagline.model.words import text_of
from flagline.training.bundling.mutations import Sentence
from flagline.training.disguises import ROUGHENINGS, clutter

_BLAND_THREAT, _BLAND_OFFENCE = 0.01, 0.25  # the highest scores that small talk may have
_SHORTEST_TALK, _LONGEST_TALK = 4, 20  # pieces
_CLUTTERS = 20_000


class Surroundings:
    def __init__(
        self, first_look: Classifier, sources: Sequence[Sequence[str]], rng: random.Random
    ) -> None:
        """Small talk is drawn from each of `sources` equally often, whatever its size."""
        self._tokenizer, self._rng = first_look.tokenizer, rng
        self._clutter = cache(self._new_clutter)  # tokenizing it is most of a drill's cost
        self._small_talk = [_bland_sentences(first_look, comments) for comments in sources]
        if not all(self._small_talk):
            raise FlaglineError("too little data: the first CNN is sure of no harmless sentence")

    def cluttered(self, sentence: Sentence) -> Sentence:
        before, after = self._clutter(self._rng.randrange(_CLUTTERS))
        return (*before, *self._without_stop(sentence), *after)

    def roughened(self, sentence: Sentence) -> Sentence:
        text = text_of(self._tokenizer.pieces, sentence)
        rough = self._tokenizer.tokenize([self._rng.choice(ROUGHENINGS)(text, self._rng)])
        return tuple(rough.ids[:LONGEST_SENTENCE].tolist()) or sentence

    def run_on(self, sentence: Sentence) -> Sentence:
        """With no full stop, it is one sentence with the small talk that follows."""
        before = self._without_stop(self._talk()) if self._rng.random() < 0.25 else ()
        longer = before + self._without_stop(sentence) + self._talk()
        return longer if len(longer) <= LONGEST_SENTENCE else sentence

    def padded(self, sentence: Sentence) -> Sentence:
        """As the second look reads it in the middle of small talk, or at either end."""
        before, after = self._rng.choice([(1, 1), (1, 1), (1, 0), (0, 1)])
        if after and self._rng.random() < 0.5:
            sentence = self.run_on(sentence)
        return (
            before * self._talk()[-CONTEXT_BEFORE:]
            + sentence
            + after * self._talk()[:CONTEXT_AFTER]
        )

    def _new_clutter(self, _: int) -> list[list[int]]:
        return [self._tokenizer.tokenize([text]).ids.tolist() for text in clutter(self._rng)]

    def _talk(self) -> Sentence:
        return self._rng.choice(self._rng.choice(self._small_talk))

    def _without_stop(self, sentence: Sentence) -> Sentence:
        return sentence[:-1] if self._tokenizer.pieces[sentence[-1]] in ".!?" else sentence


def _bland_sentences(first_look: Classifier, comments: Sequence[str]) -> list[Sentence]:
    tokens = first_look.tokenizer.tokenize(comments)
    scores = first_look.score_batch(comments).sentences
    bland = (scores["score"] < _BLAND_THREAT) & (scores["offensive"] < _BLAND_OFFENCE)
    return [
        tuple(tokens.ids[first:last].tolist())
        for first, last in tokens.spans[bland]
        if _SHORTEST_TALK <= last - first <= _LONGEST_TALK
    ]
