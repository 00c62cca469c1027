import dataclasses

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logit

from flagline.model import Classifier
from flagline.model.artifact import BUNDLED, Artifact
from flagline.model.calibration import Calibration
from flagline.training.calibrate import recalibrate
from flagline.training.examples import Example, texts_of
from flagline.training.packaged import behaviour_suite, ordinary
from flagline.training.retraining.decisions import Decision, as_decision, partition, usable
from flagline.training.retraining.gate import run_gate
from tests.support.comments import HARMLESS, THREAT, alarmist


@given(st.lists(st.tuples(st.integers(0, 25), st.integers(0, 25)), min_size=1, unique=True))
def test_neither_copies_nor_authors_straddle_the_split(pairs):
    decisions = [
        Decision(Example(f"w{wording} {row}", 1, id=f"a{author}"), f"a{author}")
        for row, (wording, author) in enumerate(pairs)
    ]
    parts = partition(decisions, str.split)
    keys = [{e.id for e in part} | {e.text.split()[0] for e in part} for part in parts]
    assert sum(map(len, keys)) == len(set().union(*keys)) > 0


def test_a_decision_teaches_nothing_about_offence():
    dismissed = Example("you fool", threat=0, offensive=0)
    assert as_decision(dismissed, {}).example == Example("you fool", threat=0)


def test_a_raid_counts_as_a_few_and_a_later_decision_stands():
    raid = [Decision(Example(f"go away {number}", 1)) for number in range(3000)]
    changed = [Decision(Example("hello", 1)), Decision(Example("hello", 0))]
    kept = [example for part in partition(usable(raid + changed), str.split) for example in part]
    assert len(kept) == 4
    assert [example.threat for example in kept if example.text == "hello"] == [0]


def test_the_gate_passes_an_equal_and_fails_an_alarmist():
    current, loud = (
        dataclasses.replace(a, default=None) for a in (Artifact.read(BUNDLED), alarmist())
    )
    held_out = [Example(THREAT, 1), Example(HARMLESS, 0)]
    assert all(check.passed for check in run_gate(current, current, current, held_out))
    failed = {
        check.name for check in run_gate(loud, current, current, held_out) if not check.passed
    }
    assert failed >= {"held_out_right", "behaviour", "identity", "ordinary"}


def test_the_gate_fails_a_candidate_that_would_slow_the_workers():
    current = Artifact.read(BUNDLED)
    everyday = Classifier.from_artifact(cnn_only(current)).score_batch(texts_of(ordinary()[1]))
    wary = dataclasses.replace(current, gate=float(logit(np.quantile(everyday.threat, 0.75))))
    checks = run_gate(wary, current, current, [Example(THREAT, 1), Example(HARMLESS, 0)])
    assert [(c.mode, c.passed) for c in checks if c.name == "second_looks"] == [("default", False)]


def cnn_only(artifact):
    return dataclasses.replace(artifact, fast=Calibration(), default=None)


def test_recalibrating_on_noisy_labels_flattens_scores_and_flags_the_same_comments():
    current, suite = Artifact.read(BUNDLED), behaviour_suite()
    noisy = [e._replace(threat=1 - e.threat) if n % 4 == 0 else e for n, e in enumerate(suite)]
    candidate = recalibrate(current, noisy, inertia=10)
    assert candidate.fast.cnn < current.fast.cnn / 2
    for fast in (True, False):
        before, after = (
            Classifier.from_artifact(each, fast=fast).score_batch(texts_of(suite)).flagged
            for each in (current, candidate)
        )
        assert (before == after).mean() >= 0.98
