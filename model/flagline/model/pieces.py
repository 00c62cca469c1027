"""Cuts spelled text into the vocabulary's word pieces, reading disguised words as meant.

A known word is one piece. Any other is cut where that is cheapest, commoner pieces costing less,
which also parts words that were run together. If it has digits for letters or stretched letters,
each possible reading is cut, and the cheapest wins.
"""

import math
import string
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from flagline.model.alphabet import EMOJI, END, FOREIGN, GLUE, char_class
from flagline.model.jit import borrowing, compiled, inlined
from flagline.model.weights import Floats

type Chars = NDArray[np.uint8]
type Ids = NDArray[np.int32]
type Table = NDArray[np.int64]
type Key = int | np.int64

PAD, UNKNOWN, OPENING, CLOSING = range(4)  # the first lines of every vocabulary

_LETTER = char_class(string.ascii_lowercase)
_ALPHANUMERIC = char_class(string.ascii_lowercase + string.digits)
_IN_PLAIN_WORD = char_class(f"{string.ascii_letters}{string.digits}@${EMOJI:c}")
_IN_WORD = _IN_PLAIN_WORD | char_class(f"!{GLUE:c}", foreign=True)
_BLANK = char_class(" \n")
_LOWER = np.frombuffer((bytes(range(128)) * 2).lower(), np.uint8)
_AS_LETTER = np.frombuffer(bytes.maketrans(b"01345789@$!", b"oieastbgasi"), np.uint8)
_L, _M, _ONE, _BANG, _SPACE = b"lm1! "

_WORD_KEY, _SUFFIX_KEY = 0, ord("#") * 131 + ord("#")  # the keys of "" and "##"
_SLOT_BITS, _ID_BITS = 18, 16
_ABSENT, _PREFIX = -2, -1  # in place of an id
_PIECE_COST, _FIRST_RANK = 6.0, 10.0  # a piece costs this and the logarithm of its rank
_LEAST_COST = _PIECE_COST + math.log(_FIRST_RANK)
_NEW_WORD_COST = 24.0  # divided by the length: a long unknown word is more likely several
_FREE_CHOICES = 4  # later choices in one word follow the fourth, so that time stays linear


class Pieces(NamedTuple):
    ids: Ids
    starts: Ids  # where each piece's word lies in the spelled chars
    stops: Ids
    bounds: NDArray[np.int64]  # comment i owns pieces bounds[i] to bounds[i + 1]


class Vocabulary(NamedTuple):
    """An open-addressing hash table of pieces; those that continue a word begin with `##`.

    Their prefixes are in it too, so that a search knows when to give up.
    """

    table: Table  # each slot holds a key's low bits, then its id less _ABSENT
    costs: Floats

    @classmethod
    def of(cls, pieces: Sequence[str]) -> Self:
        """`pieces` come commonest first, as in BERT's vocabulary."""
        lines = np.frombuffer(("\n".join(pieces) + "\n").encode("ascii"), np.uint8)
        # BERT lists single characters first, though few of them are common words.
        ranks = np.arange(len(pieces)) + _FIRST_RANK
        ranks[[len(piece) == 1 and piece not in "aiu" for piece in pieces]] = len(pieces)
        return cls(_hash_lines(lines), (_PIECE_COST + np.log(ranks)).astype(np.float32))

    def cut(self, chars: Chars, comments: int) -> Pieces:
        return Pieces(*_cut(chars, comments, *self))


@inlined
def _slot(table: Table, key: Key) -> np.uint64:
    slot = np.uint64(key * 0x2545F4914F6CDD1D) >> np.uint64(64 - _SLOT_BITS)
    while (table[slot] ^ key << _ID_BITS) >> _ID_BITS and table[slot]:
        slot = (slot + np.uint64(1)) % np.uint64(1 << _SLOT_BITS)
    return slot


@inlined
def _find(table: Table, key: Key) -> int:
    return int(table[_slot(table, key)] & (1 << _ID_BITS) - 1) + _ABSENT


@compiled
def _hash_lines(lines: Chars) -> Table:
    table = np.zeros(1 << _SLOT_BITS, np.int64)
    key = piece = 0
    for char in lines:
        if _BLANK[char]:
            table[_slot(table, key)] = key << _ID_BITS | piece - _ABSENT
            key, piece = 0, piece + 1
        else:
            key = key * 131 + char
            if _find(table, key) == _ABSENT:
                table[_slot(table, key)] = key << _ID_BITS | _PREFIX - _ABSENT
    return table


class _Scratch(NamedTuple):
    word: Chars
    reading: Chars
    pieces: Ids  # of the reading
    # For the cheapest cut of the first so many letters: its cost, and its last piece and start.
    costs: Floats
    lasts: Ids
    starts: Ids


@compiled
def _cut(
    chars: Chars, comments: int, table: Table, costs: Floats
) -> tuple[Ids, Ids, Ids, NDArray[np.int64]]:
    numbers, letters = np.empty((6, len(chars)), np.int32), np.empty((2, len(chars)), np.uint8)
    out = Pieces(numbers[0], numbers[1], numbers[2], np.zeros(comments + 1, np.int64))
    totals = np.empty(len(chars), np.float32)
    scratch = _Scratch(letters[0], letters[1], numbers[3], totals, numbers[4], numbers[5])
    count = _cut_into(out, chars, table, costs, scratch)
    return out.ids[:count], out.starts[:count], out.stops[:count], out.bounds


@borrowing
def _cut_into(out: Pieces, chars: Chars, table: Table, costs: Floats, scratch: _Scratch) -> int:
    ids, starts, stops, bounds = out
    at = count = comment = 0
    while at < len(chars):
        start, char = at, chars[np.uint64(at)]
        if char == END or _BLANK[char]:
            if char == END:
                comment += 1
                bounds[comment] = count
            at += 1
            continue
        at, piece = _look_up(chars, start, table)
        if piece >= 0:
            index = np.uint64(count)
            ids[index], starts[index], stops[index] = piece, start, at
            count += 1
        else:
            added = _cut_best_reading(chars[start:at], ids[count:], table, costs, scratch)
            for row in range(count, count + added):
                starts[row], stops[row] = start, at
            count += added
        at += chars[at] == _SPACE
    return count


@inlined
def _look_up(chars: Chars, start: int, table: Table) -> tuple[int, int]:
    """Where the word or mark at `start` stops, and its piece if it is plainly one."""
    first, at = chars[start], start + 1
    key = np.int64(_LOWER[first])
    if first == _BANG or not _IN_WORD[first]:
        while chars[at] == first:  # "!!!" is one mark
            at += 1
        return at, _find(table, key)
    while _IN_PLAIN_WORD[chars[np.uint64(at)]]:
        key, at = key * 131 + _LOWER[chars[np.uint64(at)]], at + 1
    if not _IN_WORD[chars[np.uint64(at)]] and first < FOREIGN:
        return at, _find(table, key)
    while _IN_WORD[chars[at]]:
        at += 1
    while chars[at - 1] == _BANG:
        at -= 1
    return at, _ABSENT


@borrowing
def _cut_best_reading(
    spelled: Chars, out: Ids, table: Table, costs: Floats, scratch: _Scratch
) -> int:
    key = length = foreign = 0
    for char in spelled:
        if char != GLUE:
            scratch.word[length] = _LOWER[char]
            key, length = key * 131 + _LOWER[char], length + 1
            foreign += char >= FOREIGN
    out[0] = UNKNOWN if 2 * foreign >= length else _find(table, key)
    if out[0] >= 0:
        return 1

    word, reading, pieces = scratch.word[:length], scratch.reading, scratch.pieces
    count, cheapest = _cut_word(word, out, table, costs, scratch)
    most_pieces = _most_pieces_if_disguised(word)
    if most_pieces == 0:
        return count
    for choices in range(1 << min(_read(word, 0, reading)[1], _FREE_CHOICES)):
        length = _read(word, choices, reading)[0]
        found, cost = _cut_word(reading[:length], pieces, table, costs, scratch)
        if cost < cheapest and found <= most_pieces:
            count, cheapest = found, cost
            for index in range(found):
                out[index] = pieces[index]
    return count


@borrowing
def _most_pieces_if_disguised(word: Chars) -> int:
    """How many pieces a reading may have and still be believed. 0 leaves the word alone."""
    letters = stand_ins = 0
    stretched = letter_after_stand_in = False
    for at, char in enumerate(word):
        letters += _LETTER[char]
        stand_ins += _AS_LETTER[char] != char
        letter_after_stand_in |= _LETTER[char] and stand_ins > 0
        stretched |= _LETTER[char] and at >= 2 and char == word[at - 1] == word[at - 2]
    if stretched:
        return len(word)
    ends_in_unit = not _LETTER[word[0]] and letters <= 2 and _LETTER[word[-letters]]
    is_quantity = ends_in_unit and (stand_ins > 1 or letters == 1 or word[-1] == _M)  # $5k, 5am
    if stand_ins == 0 or letters == 0 or len(word) < 3 or is_quantity:
        return 0
    # A name such as AK47 or @sam gives way only to a whole word.
    return len(word) if letter_after_stand_in and len(word) > 4 and _ALPHANUMERIC[word[0]] else 1


@borrowing
def _read(word: Chars, choices: int, reading: Chars) -> tuple[int, int]:
    """Write one reading; return its length and how many choices the word offers.

    A bit of `choices` says whether a 1 is an i or an l, or a stretched letter one or two.
    """
    at = length = made = 0
    while at < len(word):
        char, run = word[at], 1
        while _LETTER[char] and at + run < len(word) and word[at + run] == char:
            run += 1
        chosen = choices >> min(made, _FREE_CHOICES - 1) & 1
        made += run > 2 or char == _ONE
        for _ in range(1 + chosen if run > 2 else run):
            reading[length] = _L if char == _ONE and chosen else _AS_LETTER[char]
            length += 1
        at += run
    return length, made


@borrowing
def _cut_word(
    word: Chars, out: Ids, table: Table, costs: Floats, scratch: _Scratch
) -> tuple[int, float]:
    """Write the cheapest cut, found by dynamic programming; return its length and cost."""
    best, end = scratch.costs, len(word)
    for at in range(end + 1):
        best[at] = np.inf if at else 0
    for start in range(end):
        inside = start > 0 and _ALPHANUMERIC[word[start - 1]] and _ALPHANUMERIC[word[start]]
        for is_suffix in range(inside, -1, -1):
            key = _SUFFIX_KEY if is_suffix else _WORD_KEY
            before = best[start] + (_NEW_WORD_COST / end if inside and not is_suffix else 0.0)
            if before + _LEAST_COST >= best[end]:
                break
            for stop in range(np.uint64(start + 1), np.uint64(end + 1)):
                key = key * 131 + word[stop - np.uint64(1)]
                piece = _find(table, key)
                if piece == _ABSENT:
                    break
                if piece >= 0 and before + costs[piece] < best[stop]:
                    best[stop] = before + costs[piece]
                    scratch.lasts[stop], scratch.starts[stop] = piece, start
    return _trace_back(scratch, end, out), best[end]


@inlined
def _trace_back(scratch: _Scratch, end: int, out: Ids) -> int:
    at, count = end, 0
    while at:
        at, count = scratch.starts[at], count + 1
    for index in range(count - 1, -1, -1):
        out[index], end = scratch.lasts[end], scratch.starts[end]
    return count
