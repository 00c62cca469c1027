"""Moderators' decisions as examples: weighed, thinned and split so that nothing leaks."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from flagline.training.examples import Example, lot

# Random samples are the only view of what the model lets through, so they count for more.
SAMPLE_WEIGHT = 3.0
MOST_COPIES = 3  # of one comment: a raid must not drown everything else
MOST_DECISIONS = 6000  # the latest, so that a round takes bounded time
_GATE_SHARE, _TUNING_SHARE = 0.25, 0.1


class Decision(NamedTuple):
    example: Example
    author: str = ""
    group: str = ""

    @property
    def fingerprint(self) -> str:
        """Tells whether a round has seen this decision, without keeping its text."""
        content = f"{self.example.threat:.0f}{self.example.text}".encode(errors="surrogatepass")
        return hashlib.sha256(content).hexdigest()[:12]


class Parts(NamedTuple):
    training: list[Example]
    tuning: list[Example]  # stops training early, and recalibrates
    gate: list[Example]


def as_decision(example: Example, fields: Mapping[str, Any]) -> Decision:
    """Offence labels are dropped: only dismissals have one beside a threat label, always a no."""
    weight = SAMPLE_WEIGHT if fields.get("reason") == "sample" else 1.0
    author, group = (str(fields.get(name) or "") for name in ("author_id", "group_key"))
    about_threat = Example(example.text, example.threat, example.direct, weight=weight)
    return Decision(about_threat, author, group)


def usable(decisions: Iterable[Decision]) -> list[Decision]:
    """Those about threats, oldest first. Of two on one text, the later stands."""
    latest: dict[str, Decision] = {}
    for decision in decisions:
        if decision.example.threat in (0, 1) and decision.example.text.strip():
            earlier = latest.pop(decision.example.text, decision)
            latest[decision.example.text] = decision._replace(
                author=decision.author or earlier.author
            )
    return list(latest.values())


def partition(decisions: Sequence[Decision], plain_words: Callable[[str], list[str]]) -> Parts:
    """Copies of a comment, and all of an author's comments, fall in one part.

    The part follows from hashes, so what was held out in one round is held out in the next.
    """
    wordings = [
        " ".join(word for word in plain_words(each.example.text) if not word.isdecimal())
        for each in decisions
    ]
    lots = _lots_of_families(list(map(_ties, decisions, wordings, strict=True)))

    parts, copies = Parts([], [], []), Counter[tuple[str, float]]()
    for row in reversed(range(len(decisions))):
        example = decisions[row].example
        original = (decisions[row].group or wordings[row], example.threat)
        copies[original] += 1
        if copies[original] <= MOST_COPIES and sum(map(len, parts)) < MOST_DECISIONS:
            _part_for(lots[row], parts).append(example)
    return parts


def _ties(decision: Decision, wording: str) -> list[str]:
    known = {"author": decision.author, "group": decision.group}
    return [f"words:{wording}", *(f"{kind}:{key}" for kind, key in known.items() if key)]


def _part_for(drawn: float, parts: Parts) -> list[Example]:
    if drawn < _GATE_SHARE:
        return parts.gate
    return parts.tuning if drawn < _GATE_SHARE + _TUNING_SHARE else parts.training


def _lots_of_families(kin: Sequence[Sequence[str]]) -> list[float]:
    """Rows that share a key, directly or through other rows, draw the lot of the oldest."""
    first_with: dict[str, int] = {}
    links = [(row, first_with.setdefault(key, row)) for row, keys in enumerate(kin) for key in keys]
    graph = coo_array((np.ones(len(links)), tuple(zip(*links, strict=True))), (len(kin), len(kin)))
    _, families = connected_components(graph, directed=False)
    oldest = np.unique(families, return_index=True)[1]
    return [lot(kin[oldest[family]][0]) for family in families]
