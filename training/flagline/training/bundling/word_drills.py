"""Every common word in the place of an insult, so that teachers can say which of them are one.

Too few comments hold "dolt" or "vermin" for a CNN to learn them there.
"""

import re
from collections import Counter
from collections.abc import Iterable

from flagline.training.examples import Example

_WORDS, _FRAMES_FOR_A_WORD = 25_000, 2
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


def word_drills(texts: Iterable[str]) -> list[Example]:
    counts = Counter(word for text in texts for word in _WORD.findall(text.lower()))
    return [
        Example(_FRAMES[(rank + turn) % len(_FRAMES)].format(word))
        for rank, (word, _) in enumerate(counts.most_common(_WORDS))
        for turn in range(_FRAMES_FOR_A_WORD)
    ]
