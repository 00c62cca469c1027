"""New sentences from old, a few word pieces away from them."""

import random
from collections import defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor

from flagline.model.pieces import CLOSING
from flagline.model.sentences import LONGEST_SENTENCE

type Sentence = tuple[int, ...]  # of word pieces

_NEIGHBOURS = 12
_SWAPPED_SHARE = 0.15
_DROPPED_SHARE = 0.12


class Mutator:
    def __init__(self, parents: Sequence[Sentence], embeddings: Tensor, rng: random.Random) -> None:
        self._parents, self._rng = parents, rng
        self._neighbours = _nearest(embeddings)
        self._places: dict[int, list[tuple[Sentence, int]]] = defaultdict(list)
        for parent in parents:
            for at, piece in enumerate(parent):
                self._places[piece].append((parent, at))

    def __call__(self) -> Sentence:
        sentence = self._rng.choice(self._parents)
        changes = [self._spliced, self._spliced, self._reworded, self._thinned]
        for change in self._rng.sample(changes, self._rng.choice((1, 1, 2))):
            sentence = change(sentence) or sentence
        return sentence[:LONGEST_SENTENCE]

    def _spliced(self, sentence: Sentence) -> Sentence:
        """Joined to another parent at a piece that they share, so that it still reads well."""
        here = self._rng.randrange(len(sentence))
        other, there = self._rng.choice(self._places[sentence[here]] or [(sentence, here)])
        return self._rng.choice((sentence[:here] + other[there:], other[:there] + sentence[here:]))

    def _reworded(self, sentence: Sentence) -> Sentence:
        pieces = list(sentence)
        for at in self._some_places(sentence, _SWAPPED_SHARE):
            pieces[at] = self._rng.choice(self._neighbours[pieces[at]])
        return tuple(pieces)

    def _thinned(self, sentence: Sentence) -> Sentence:
        dropped = self._some_places(sentence, _DROPPED_SHARE)
        return tuple(piece for at, piece in enumerate(sentence) if at not in dropped)

    def _some_places(self, sentence: Sentence, share: float) -> list[int]:
        return self._rng.sample(range(len(sentence)), max(1, round(share * len(sentence))))


def _nearest(embeddings: Tensor) -> list[list[int]]:
    """For each piece, the most alike of the others. The special pieces are nobody's."""
    unit = torch.nn.functional.normalize(embeddings)
    words = unit[CLOSING + 1 :]
    found = [
        (part @ words.T).topk(_NEIGHBOURS + 1).indices[:, 1:] for part in torch.split(unit, 1024)
    ]
    return (torch.cat(found) + CLOSING + 1).tolist()
