"""The bundled model, apart from the code: what every release of it must do."""

import random

import pytest

from flagline.training import packaged
from flagline.training.disguises import DISGUISES
from flagline.training.evaluation import probes
from flagline.training.examples import texts_of
from tests.support.comments import classifier


def test_the_behaviour_suite_is_nine_tenths_right():
    assert probes.behaviour(classifier(fast=False)).right >= 0.9


def test_nine_tenths_of_caught_threats_are_still_caught_in_each_disguise():
    kept = probes.evasion(classifier(fast=False))
    assert kept.keys() == DISGUISES.keys()
    assert {name: share for name, share in kept.items() if share < 0.9} == {}


@pytest.mark.parametrize("fast", [True, False])
def test_no_identity_term_gets_a_harmless_sentence_flagged(fast):
    gaps = probes.identity_gaps(classifier(fast))
    assert (gaps.sentences, gaps.flagged) == (1600, 0)


def test_ordinary_comments_are_not_flagged_for_their_length():
    ordinary = texts_of(packaged.ordinary()[1])
    scores = classifier(fast=False).score_batch(ordinary)
    assert scores.flagged.mean() <= 0.005
    passed = [text for text, flagged in zip(ordinary, scores.flagged, strict=True) if not flagged]
    essays = ["\n\n".join(passed[start : start + 30]) for start in range(0, len(passed), 30)]
    assert classifier(fast=False).score_batch(essays).flagged.sum() <= 1


def test_threats_with_no_full_stop_are_still_caught_among_small_talk():
    threats = [row.text.rstrip(".!?") for row in packaged.behaviour_suite() if row.threat]
    rng = random.Random(0)
    caught = classifier(fast=False).score_batch(threats).flagged
    padded = classifier(fast=False).score_batch([DISGUISES["padded"](t, rng) for t in threats])
    assert padded.flagged[caught].mean() >= 0.9


def test_nothing_in_the_behaviour_suite_is_trained_on():
    def wordings(examples):
        return {tuple(classifier().plain_words(example.text)) for example in examples} - {()}

    trained = packaged.written() + packaged.ordinary()[0]
    assert wordings(packaged.behaviour_suite()) & wordings(trained) == set()
