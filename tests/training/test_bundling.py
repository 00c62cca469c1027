"""The parts of the bundled model's recipe that can be checked without hours of training."""

import random

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from flagline.model import weights
from flagline.model.artifact import BUNDLED, SECOND_LOOK_FILE, Artifact
from flagline.model.cnn import Cnn
from flagline.model.encoder import Encoder
from flagline.model.errors import FlaglineError
from flagline.model.pieces import CLOSING, OPENING
from flagline.model.scores import Head
from flagline.model.sentences import LONGEST_SENTENCE
from flagline.model.tensors import weights_of
from flagline.training.bundling import drills, offence_drills
from flagline.training.bundling.joining import joined
from flagline.training.bundling.mutations import Mutator
from flagline.training.bundling.surroundings import Surroundings
from flagline.training.examples import Example
from flagline.training.fit_sentences import predict
from tests.support.comments import HARMLESS, THREAT, classifier

SMALL_TALK = "The garden is green again."

sentences = st.lists(st.integers(CLOSING + 1, 39), min_size=1, max_size=LONGEST_SENTENCE).map(tuple)


@settings(max_examples=20)
@given(sentence=sentences)
def test_joined_cnns_each_keep_their_own_heads(sentence):
    torch.manual_seed(0)
    threats, offence = Cnn(40, 6, [1, 4], 5, hidden=7).eval(), Cnn(40, 3, [2], 5, hidden=4).eval()
    # Each map's pooling must see a window of padding alone, as it will beside a wider one.
    offence.reach = threats.reach
    both = joined(weights_of(threats), weights_of(offence)).eval()
    tokens = np.array(sentence, np.int32), np.array([[0, len(sentence)]], np.int32)
    expected = [threats(*tokens)[:, : Head.OFFENSIVE], offence(*tokens)[:, Head.OFFENSIVE :]]
    torch.testing.assert_close(both(*tokens), torch.cat(expected, dim=1))


@given(parents=st.lists(sentences, min_size=1, max_size=4))
def test_a_mutation_is_a_sentence_of_ordinary_pieces(parents):
    mutate = Mutator(parents, torch.randn(40, 8), random.Random(0))
    for sentence in (mutate() for _ in range(20)):
        assert 0 < len(sentence) <= LONGEST_SENTENCE
        assert all(CLOSING < piece < 40 for piece in sentence)


def pieces_of(text):
    return tuple(classifier().tokenizer.tokenize([text]).ids.tolist())


def second_look():
    return Encoder.from_weights(weights.unpack(Artifact.read(BUNDLED).files[SECOND_LOOK_FILE]))


def surroundings(seed=0):
    return Surroundings(classifier(), [[SMALL_TALK, THREAT]], random.Random(seed))


def holds(whole, part):
    return any(whole[at : at + len(part)] == part for at in range(len(whole)))


@given(seed=st.integers(0, 1000))
def test_surroundings_add_to_a_sentence_and_bring_no_threat_of_their_own(seed):
    around, sentence = surroundings(seed), pieces_of("Mind the step")
    for vary in (around.padded, around.run_on, around.cluttered):
        varied = vary(sentence)
        assert len(varied) > len(sentence)
        assert holds(varied, sentence)
    assert set(around.padded(sentence)) <= {*sentence, *pieces_of(SMALL_TALK)}


def test_close_calls_are_labelled_by_the_second_look_and_the_teacher_equally():
    def saying(logit):
        encoder = second_look()
        encoder.heads.weight.data.zero_()
        encoder.heads.bias.data.fill_(logit)
        return encoder

    rng, sentence = random.Random(0), pieces_of("Mind the step")
    drilled = drills.reviewed(drills.scored([sentence], saying(3.0)), saying(-1.0), rng)
    [(example, [passage])] = drills.close_calls(drilled, surroundings(), rng)
    assert example.threat == pytest.approx(expit(1.0))
    assert (passage[0], passage[-1]) == (OPENING, CLOSING)
    assert holds(passage, sentence)


def test_each_word_is_drilled_in_four_different_frames():
    texts = set(offence_drills.framed_words(["A dolt, a DOLT!", "Vermin"]))
    assert len(texts) == 8
    assert [sum(word in text for text in texts) for word in ("dolt", "vermin")] == [4, 4]


def test_censoring_stars_only_the_inside_of_swear_words():
    rng, comment = random.Random(0), Example("Shit, pass me that ass", offensive=1)
    seen = {offence_drills.censored(comment, rng) for _ in range(200)}
    assert {example.text for example in seen} == {
        "Shit, pass me that ass",
        "S*it, pass me that a*s",
        "S**t, pass me that a*s",
    }
    assert {example.offensive for example in seen} == {1}


def test_every_drill_comes_once_before_any_comes_again():
    batches = drills.batches(7, 3, random.Random(0))
    for _ in range(2):
        assert sorted([*next(batches), *next(batches), *next(batches)]) == list(range(7))


def descend(cnn, losses):
    optimiser = torch.optim.Adam(cnn.parameters(), 0.02)
    for _ in range(100):
        optimiser.zero_grad()
        next(losses).backward()
        optimiser.step()


def test_offence_drills_teach_a_target_only_where_there_is_offence():
    tokenizer, texts = classifier().tokenizer, ["You dolt", "You dolt", "Nice garden"]
    taught = np.array(
        [[0, 0, 9, 3, 3, 0, 0], [0, 0, -9, -3, 0, 9, 0], [0, 0, -3, 0, 0, 0, 0]], np.float32
    )
    torch.manual_seed(0)
    cnn = Cnn(len(tokenizer.pieces), 8, [2], 8, hidden=8).eval()
    drilled = drills.packed([pieces_of(text) for text in texts])
    descend(cnn, offence_drills.losses(cnn, drilled, taught, random.Random(0)))
    insult, _, praise = predict(cnn, tokenizer, texts)
    assert insult[Head.OFFENSIVE] == pytest.approx(0, abs=0.3)
    assert praise[Head.OFFENSIVE] < -2
    assert insult[Head.TARGETED] > 2
    assert insult[Head.INDIVIDUAL] > insult[Head.GROUP] + 2


def test_drills_teach_a_cnn_what_the_second_look_says():
    tokenizer, texts = classifier().tokenizer, [THREAT, HARMLESS]
    drilled = drills.scored([pieces_of(text) for text in texts], second_look())
    torch.manual_seed(0)
    cnn = Cnn(len(tokenizer.pieces), 8, [1, 2], 8, hidden=8).eval()
    losses = drills.losses(cnn, drilled, surroundings(), 2, random.Random(0))
    descend(cnn, losses)
    threat, harmless = predict(cnn, tokenizer, texts)[:, Head.THREAT]
    assert threat > 1 > -1 > harmless


def test_a_source_without_small_talk_is_refused():
    with pytest.raises(FlaglineError, match="too little data"):
        Surroundings(classifier(), [[SMALL_TALK], [THREAT]], random.Random(0))
