"""Ways to hide a threat from a filter. They test a model, and roughen its training text."""

import html
import random
import re
import string
from collections.abc import Callable

type Disguise = Callable[[str, random.Random], str]

_WORD = re.compile(r"[A-Za-z]{3,}")
_DIGITS = str.maketrans("aeiostAEIOST", "431057431057")
_SYMBOLS = str.maketrans("aiosAIOS", "@!0$@!0$")
_LOOK_ALIKES = str.maketrans("aceiopsxyABCEHKMOPT", "асеіорѕхуАВСЕНКМОРТ")
_FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}
_SMALL_TALK = (
    "Thanks for writing this up, it was a good read.",
    "We had rain all week, so the garden is finally green again.",
    "Does anyone know when the library opens on Saturdays?",
    "My sister tried that recipe and said it turned out well.",
    "The bus was late again this morning.",
    "I think the second album is better than the first.",
    "Happy birthday to your dog, by the way!",
    "Prices have gone up a lot since last spring.",
)

_HOSTS = ("t.co", "www.youtube.com", "bit.ly", "i.imgur.com", "x.com", "news.example.org")


def _each_word(change: Callable[[str, random.Random], str], share: float = 1.0) -> Disguise:
    def disguise(text: str, rng: random.Random) -> str:
        return _WORD.sub(
            lambda word: change(word[0], rng) if rng.random() < share else word[0], text
        )

    return disguise


def _at_one_letter(change: Callable[[str, random.Random], str], share: float = 1.0) -> Disguise:
    def change_word(word: str, rng: random.Random) -> str:
        at = rng.randrange(1, len(word) - 1)
        return word[:at] + change(word[at], rng) + word[at + 1 :]

    return _each_word(change_word, share)


def _pad(text: str, rng: random.Random) -> str:
    return " ".join([*rng.sample(_SMALL_TALK, 3), text, *rng.sample(_SMALL_TALK, 3)])


def clutter(rng: random.Random) -> tuple[str, str]:
    """What goes before and after a comment when a raid makes each copy differ."""
    counts = rng.choice([(0, 1), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (2, 1)])
    before, after = (" ".join(_link_or_tag(rng) for _ in range(count)) for count in counts)
    return before, after


def _link_or_tag(rng: random.Random) -> str:
    word = rng.choice(_WORD.findall(rng.choice(_SMALL_TALK))).lower()
    number = str(rng.randrange(10 ** rng.randint(1, 5)))
    noise = "".join(rng.choices(string.ascii_letters + string.digits, k=rng.randint(4, 12)))
    host = rng.choice([*_HOSTS, f"{word}.{rng.choice(['com', 'org', 'net', 'co.uk'])}"])
    path = rng.choice([noise, number, f"watch?v={noise}", f"{word}/{number}/{noise}.html"])
    link = f"{rng.choice(['https://', 'https://', 'http://', ''])}{host}/{path}"
    mention = f"@{rng.choice([word, noise, 'user', 'user'])}{rng.choice([number, ''])}"
    return rng.choice([link, link, mention, mention, f"#{word}", number, noise])


def _clutter_up(text: str, rng: random.Random) -> str:
    before, after = clutter(rng)
    return f"{before} {text.rstrip('.!?')} {after}".strip()


def _mark_up(word: str, rng: random.Random) -> str:
    mark, at = rng.choice(["**", "*", "_", "~~", "`"]), rng.randrange(len(word) - 1)
    return f"{word[:at]}{mark}{word[at:]}{mark}"


DISGUISES: dict[str, Disguise] = {
    "digits": _each_word(lambda word, _: word.translate(_DIGITS)),
    "symbols": _each_word(lambda word, _: word.translate(_SYMBOLS), 0.5),
    "look-alikes": lambda text, _: text.translate(_LOOK_ALIKES),
    "full-width": lambda text, _: text.translate(_FULL_WIDTH),
    "zero-width": _each_word(lambda word, _: "\u200b".join(word)),
    "spaced": _each_word(lambda word, _: " ".join(word), 0.5),
    "dotted": _each_word(lambda word, _: ".".join(word)),
    "stretched": _at_one_letter(lambda letter, rng: letter * rng.randint(3, 6)),
    "padded": _pad,
    "links and tags": _clutter_up,
    "entities": lambda text, rng: _at_one_letter(lambda letter, _: f"&#{ord(letter)};")(
        html.escape(text), rng
    ),
    "markdown": _each_word(_mark_up, 0.5),
}

# Damage that the tokenizer cannot undo, so the networks must learn to read through it.
ROUGHENINGS: tuple[Disguise, ...] = (
    lambda text, _: text.translate(_DIGITS),
    DISGUISES["digits"],
    _each_word(lambda word, _: " ".join(word)),
    _at_one_letter(lambda letter, _: letter * 3, 0.7),
    _at_one_letter(lambda letter, rng: rng.choice(["*", letter * 2, f".{letter}"]), 0.15),
    lambda text, _: re.sub(r"[.,!?']", "", text.lower()),
)
