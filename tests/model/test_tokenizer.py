import math
import random
import re
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from flagline.model.pieces import Vocabulary
from flagline.model.sentences import LONGEST_SENTENCE
from flagline.training.disguises import DISGUISES
from tests.support.texts import texts


@cache
def piece_costs(tokenizer):
    return dict(zip(tokenizer.pieces, Vocabulary.of(tokenizer.pieces).costs.tolist(), strict=True))


def sentences(tokenizer, text):
    return [text[start:end] for start, end in tokenizer.tokenize([text]).offsets]


@pytest.mark.parametrize(
    "expected",
    [
        ["Nice post.", "Where do you live?", "Tell me now!"],
        ["Dr. J. Smith paid $4.50 for it.", "Then he left."],
        ['"Get out!" she said.', "So we did."],
        ["Well... maybe not.", "we can see later"],
        ["See you soon. 🔪🔪", "Bye for now ⚰️"],
        ["You. Will. Regret.", "That is all."],
        ["Hello.", "This is one more."],
        ["👍🏽 Ünï&#99;ode stays &quot;put&quot;.", "**So does bold.**"],
    ],
)
def test_sentences_are_found_in_the_original_text(tokenizer, expected):
    assert sentences(tokenizer, "  ".join(expected)) == expected


def test_a_line_break_ends_a_sentence_unless_the_line_was_wrapped(tokenizer):
    found = sentences(tokenizer, "First point\r\nSecond point, which is\nwrapped<br>Third point")
    assert found == ["First point", "Second point, which is\nwrapped", "Third point"]


@pytest.mark.parametrize("name", sorted(DISGUISES.keys() - {"padded", "links and tags"}))
def test_a_disguise_is_undone(tokenizer, name):
    plain = "They want to break your windows and burn the garden"
    disguised = DISGUISES[name](plain, random.Random(0))
    assert disguised != plain
    assert tokenizer.plain_words(disguised) == plain.lower().split()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("51.507N, 0.127W", "51 507n 0 127w"),
        ("$5k by 10am or 5am, in 45s", "5k by 10am or 5am in 45s"),
        ("an AK47, an A320 and mp3s", "an ak47 an a320 and mp3s"),
        ("rooms 1 3 5 7", "rooms 1 3 5 7"),
        ("ask @sam or Anna Lee", "ask sam or anna lee"),
        ("it's a b-side", "it s a b side"),
        ("<not a tag>", "not a tag"),
    ],
)
def test_clean_text_stays_as_it_is(tokenizer, text, words):
    assert "".join(tokenizer.plain_words(text)) == words.replace(" ", "")


@given(st.text("aeinorst", min_size=2, max_size=9).filter(lambda w: not re.search(r"(.)\1\1", w)))
def test_an_unknown_word_is_cut_where_that_is_cheapest(tokenizer, word):
    assume(word not in tokenizer.pieces)
    costs = piece_costs(tokenizer)

    def cost_of(piece, at):
        starts_another_word = at > 0 and not piece.startswith("##")
        return costs.get(piece, math.inf) + starts_another_word * 24 / len(word)

    def cheapest_from(at):
        cuts = (
            cost_of(mark + word[at:stop], at) + cheapest_from(stop)
            for stop in range(at + 1, len(word) + 1)
            for mark in (("", "##") if at else ("",))
            if mark + word[at:stop] in costs
        )
        return min(cuts, default=0)

    found = [tokenizer.pieces[piece] for piece in tokenizer.tokenize([word]).ids]
    assert "".join(found).replace("#", "") == word
    assert sum(map(cost_of, found, range(len(found)), strict=True)) == pytest.approx(
        cheapest_from(0), abs=1e-3
    )


@given(texts)
def test_sentences_cover_every_piece_in_order(tokenizer, text):
    tokens = tokenizer.tokenize([text])
    covered = np.zeros(len(tokens.ids), bool)
    for (first, last), (start, end) in zip(tokens.spans, tokens.offsets, strict=True):
        assert 0 < last - first <= LONGEST_SENTENCE
        assert 0 <= start < end <= len(text)
        covered[first:last] = True
    assert covered.all()
    assert ((tokens.ids > 0) & (tokens.ids < len(tokenizer.pieces))).all()
    assert all(a[0] <= b[0] and a[1] <= b[1] for a, b in pairwise(tokens.offsets))


@given(st.text("abcdefghij .!?\n", max_size=200))
def test_no_letter_falls_outside_the_sentences(tokenizer, text):
    inside = np.zeros(len(text), bool)
    for start, end in tokenizer.tokenize([text]).offsets:
        inside[start:end] = True
    assert all(inside[at] for at, char in enumerate(text) if not char.isspace())


@given(st.lists(texts, max_size=6))
def test_neighbours_in_a_batch_change_nothing(tokenizer, batch):
    def described(tokens, comment):
        rows = range(*tokens.bounds[comment : comment + 2])
        return [(*tokens.offsets[r], *tokens.ids[slice(*tokens.spans[r])]) for r in rows]

    together = tokenizer.tokenize(batch)
    for comment, text in enumerate(batch):
        assert described(together, comment) == described(tokenizer.tokenize([text]), 0)
