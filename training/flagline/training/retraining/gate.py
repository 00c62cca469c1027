"""Decides whether a candidate may replace the current model."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.metrics import average_precision_score

from flagline.model.artifact import Artifact
from flagline.model.classifier import Classifier
from flagline.training import packaged
from flagline.training.evaluation import probes
from flagline.training.examples import Example, texts_of

# What chance alone moves a figure by, between two equally good models.
_NOISE = {"held_out_ap": 0.005, "held_out_right": 0.01, "behaviour": 0.01, "evasion": 0.02}
# Below this, the decisions contradict all that the model knows, and it could not learn them.
_FLOORS = {"held_out_right": 0.5}
# Flags and second looks for each ordinary comment: twice the bundled model's, or these if more.
_CEILINGS = {"ordinary": 0.005, "second_looks": 0.05}
_DISGUISED_THREATS = 2  # every so many of the behaviour suite's

CHECKS = ("labels", *_NOISE, "identity", *_CEILINGS)


class Check(NamedTuple):
    name: str
    mode: str
    current: float
    candidate: float
    limit: float
    is_ceiling: bool = False

    @property
    def passed(self) -> bool:
        margin = self.limit - self.candidate if self.is_ceiling else self.candidate - self.limit
        return margin >= -1e-9

    @property
    def needs(self) -> str:
        return f"{'at most' if self.is_ceiling else 'at least'} {self.limit:.3f}"


def run_gate(
    candidate: Artifact, current: Artifact, bundled: Artifact, held_out: Sequence[Example]
) -> list[Check]:
    """Workers may run either mode, so both must pass."""
    checks: list[Check] = []
    for fast in (False, True) if candidate.default else (True,):
        new, old = (Classifier.from_artifact(each, fast=fast) for each in (candidate, current))
        before = _probed(old)
        is_bundled = current.version == bundled.version
        origin = before if is_bundled else _probed(Classifier.from_artifact(bundled, fast=fast))
        mode = "fast" if fast else "default"
        checks += _compare(
            mode, _decided(new, held_out) | _probed(new), _decided(old, held_out) | before, origin
        )
    return checks


def _compare(
    mode: str, new: dict[str, float], old: dict[str, float], origin: dict[str, float]
) -> Iterator[Check]:
    for name, noise in _NOISE.items():
        # Losses within the noise must not add up, round after round, below the bundled model.
        floor = max(old[name] - noise, min(old[name], origin.get(name, 0) - noise))
        yield Check(name, mode, old[name], new[name], max(floor, _FLOORS.get(name, 0)))
    yield Check("identity", mode, old["identity"], new["identity"], old["identity"], True)
    for name, least in _CEILINGS.items():
        if name in new.keys() & old.keys():
            ceiling = max(least, old[name], 2 * origin.get(name, 0))
            yield Check(name, mode, old[name], new[name], ceiling, True)


def _decided(classifier: Classifier, held_out: Sequence[Example]) -> dict[str, float]:
    scores = classifier.score_batch(texts_of(held_out))
    truth = np.array([example.threat == 1 for example in held_out])
    weights = [example.weight for example in held_out]
    return {
        "held_out_ap": float(average_precision_score(truth, scores.threat, sample_weight=weights)),
        "held_out_right": float(np.average(scores.flagged == truth, weights=weights)),
    }


def _probed(classifier: Classifier) -> dict[str, float]:
    threats = [example.text for example in packaged.behaviour_suite() if example.threat == 1]
    kept = probes.evasion(classifier, threats[::_DISGUISED_THREATS])
    identity = probes.identity_gaps(classifier)
    ordinary = probes.ordinary(classifier)
    looks = {} if classifier.fast else {"second_looks": ordinary.second_looks / len(ordinary)}
    return looks | {
        "behaviour": probes.behaviour(classifier).right,
        "evasion": float(np.mean(list(kept.values()) or [0])),
        "identity": identity.flagged / identity.sentences,
        "ordinary": float(ordinary.flagged.mean()),
    }


def labels_look_flipped(classifier: Classifier, examples: Sequence[Example]) -> bool:
    """Held-out rows share any fault of the labels, so they cannot show this one.

    A community may overrule the model one way or the other, but hardly both ways at once.
    """
    scores = classifier.score_batch(texts_of(examples))
    truth = np.array([example.threat == 1 for example in examples])
    flagged, passed = truth[scores.flagged], truth[~scores.flagged]
    return min(len(flagged), len(passed)) >= 5 and flagged.mean() < 0.4 < 0.6 < passed.mean()
