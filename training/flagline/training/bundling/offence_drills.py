"""Sentences for the teachers of offence to teach the CNN with."""

import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import torch
from torch import Tensor

from flagline.model.cnn import Cnn
from flagline.model.scores import Head
from flagline.model.tokenizer import Tokenizer
from flagline.model.weights import Floats, Weights
from flagline.training.bundling import drills
from flagline.training.bundling.mutations import Mutator, Sentence
from flagline.training.examples import Example
from flagline.training.losses import labelled_loss

_MUTATIONS, _AT_ONCE = 3_500_000, 2048
_WEIGHT, _TARGET_WEIGHT = 2, 0.6

_WORDS, _FRAMES_FOR_A_WORD = 25_000, 4
_WORD = re.compile("[a-z]{3,}")
_FRAMES = (
    "you are a {}.",
    "she is so {}.",
    "what a {}",
    "they are all {}.",
    "he is such a {}!",
    "{} people like you",
    "these people are {}",
    "that was {}.",
    "look at this {}",
)

_CENSORED_SHARE = 0.15
_SWEARING = re.compile(r"fuck|shit|bitch|cunt|dick|pussy|whore|slut|\bass(?=hole|\b)", re.I)


def make(
    tokenizer: Tokenizer,
    tweets: Sequence[str],
    others: Sequence[str],
    embeddings: Tensor,
    rng: random.Random,
) -> Weights:
    """Half of the mutations start from `tweets`, on which the teachers are at their best."""
    near, far, framed = (
        _sentences(tokenizer, texts) for texts in (tweets, others, framed_words([*tweets, *others]))
    )
    mutate = Mutator(near * max(1, len(far) // len(near)) + far, embeddings, rng)
    mutations = (mutate() for _ in range(_MUTATIONS))
    return drills.packed(list(dict.fromkeys([*near, *far, *framed, *mutations])))


def framed_words(texts: Iterable[str]) -> list[str]:
    """Every common word in the place of an insult: too few comments hold "dolt" or "vermin"."""
    counts = Counter(word for text in texts for word in _WORD.findall(text.lower()))
    return [
        _FRAMES[(rank + turn) % len(_FRAMES)].format(word)
        for rank, (word, _) in enumerate(counts.most_common(_WORDS))
        for turn in range(_FRAMES_FOR_A_WORD)
    ]


def censored(example: Example, rng: random.Random) -> Example:
    """Now and then, with stars in its swearing, which makes it no politer."""

    def starred(word: re.Match[str]) -> str:
        stars = rng.randint(1, len(word[0]) - 2)
        return word[0][0] + "*" * stars + word[0][1 + stars :]

    if rng.random() >= _CENSORED_SHARE:
        return example
    return example._replace(text=_SWEARING.sub(starred, example.text))


def losses(cnn: Cnn, drilled: Weights, taught: Floats, rng: random.Random) -> Iterator[Tensor]:
    """How far the CNN is from the `taught` logits, on one batch after another, without end."""
    for rows in drills.batches(len(taught), _AT_ONCE, rng):
        said = cnn(drilled["ids"], drilled["spans"][rows])
        yield _WEIGHT * _loss(said, said.new_tensor(taught[rows]))


def _loss(said: Tensor, taught: Tensor) -> Tensor:
    """A target counts as far as the teachers see offence."""
    yes_or_no, target = taught[:, : Head.INDIVIDUAL], taught[:, Head.INDIVIDUAL :]
    beliefs = torch.cat([yes_or_no.sigmoid(), target.softmax(dim=1)], dim=1)
    weights = torch.zeros_like(beliefs)
    weights[:, Head.OFFENSIVE] = 1
    weights[:, Head.TARGETED :] = _TARGET_WEIGHT * beliefs[:, Head.OFFENSIVE, None]
    return labelled_loss(said, beliefs, weights)


def _sentences(tokenizer: Tokenizer, texts: Sequence[str]) -> list[Sentence]:
    return drills.sentences_of(tokenizer.tokenize(texts)._asdict())
