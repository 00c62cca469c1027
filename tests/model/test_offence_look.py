import dataclasses

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from flagline.model import Classifier
from flagline.model.artifact import BUNDLED, OFFENCE_LOOK_FILE, Artifact
from flagline.model.offence_look import UNDECIDED, settle
from flagline.model.scores import Head
from flagline.model.tokenizer import Tokens
from flagline.training.examples import texts_of
from flagline.training.packaged import behaviour_suite
from tests.support.comments import classifier

logits = st.integers(-8, 8).map(lambda quarters: quarters / 4)
SUITE = texts_of(behaviour_suite()[::3])


@given(comments=st.lists(st.lists(logits, max_size=4), max_size=5), verdict=logits)
def test_an_undecided_comment_takes_the_verdict_and_no_other_changes(comments, verdict):
    offence = np.array([logit for comment in comments for logit in comment], np.float32)
    ids = np.arange(len(offence))
    bounds = np.cumsum([0, *map(len, comments)])
    read = []

    def rescorer(passages):
        read.extend(passages)
        return np.full((len(passages), len(Head)), verdict, np.float32)

    settle(rescorer, Tokens(ids, np.column_stack([ids, ids + 1]), None, bounds), offence)

    undecided = [bool(comment) and abs(max(comment)) < UNDECIDED for comment in comments]
    assert len(read) == sum(undecided)
    for before, first, looked in zip(comments, bounds, undecided, strict=False):
        after = offence[first : first + len(before)].tolist()
        if looked:
            assert max(after) == verdict
            assert all(
                new == min(old, verdict)
                for old, new in zip(before, after, strict=True)
                if old < max(before)
            )
        else:
            assert after == before


def test_the_default_mode_revises_only_offence_that_was_in_doubt():
    first, final = (classifier(fast).score_batch(SUITE).offensive for fast in (True, False))
    revised = first[first != final]
    assert len(revised) > 20
    assert 0.33 < revised.min() < revised.max() < 0.67


def test_an_artifact_without_one_keeps_the_offence_of_its_cnn():
    artifact = Artifact.read(BUNDLED)
    files = dict(artifact.files)
    del files[OFFENCE_LOOK_FILE]
    found = Classifier.from_artifact(dataclasses.replace(artifact, files=files), device="cpu")
    whole = classifier(fast=False).score_batch(SUITE)
    assert (found.score_batch(SUITE).offensive == classifier().score_batch(SUITE).offensive).all()
    assert (found.score_batch(SUITE).threat == whole.threat).all()
