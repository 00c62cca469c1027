"""A record's bytes to a comment event, or to the reason why it is none."""

import codecs
import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal, NamedTuple, NotRequired, get_args

from pydantic import (
    AliasGenerator,
    AliasPath,
    ConfigDict,
    Field,
    StrictInt,
    TypeAdapter,
    ValidationError,
)
from pydantic_core import ErrorDetails
from typing_extensions import TypedDict

from flagline.worker.settings import EventSettings, EventType

MAX_ID_CHARS = 512
MAX_DEPTH = 200  # the JSON parser's own limit

type Reason = Literal[
    "empty", "too_large", "not_json", "too_deep", "not_an_object", "bad_id", "bad_text", "too_long"
]

# An escaped backslash, a whole surrogate pair, or (the group) half of a pair.
_SURROGATES = re.compile(rb"\\(?:\\|ud[89ab]\w\w\\ud[c-f]\w\w|(ud[89a-f][\da-f]{2}))", re.I)


class Event(TypedDict):
    """The optional fields hold whatever came. `details.py` reads them for the few that are sent."""

    id: Annotated[str, Field(min_length=1, max_length=MAX_ID_CHARS)] | StrictInt
    text: NotRequired[Any]
    type: NotRequired[Any]
    author_id: NotRequired[Any]
    thread_id: NotRequired[Any]
    community: NotRequired[Any]
    url: NotRequired[Any]
    created_at: NotRequired[Any]


class Unreadable(NamedTuple):
    reason: Reason
    detail: str  # never any part of the record


class Decoded(NamedTuple):
    """A batch, sorted by what must happen next. Rows are positions in the batch."""

    rows: list[int]  # of the comments to screen
    events: list[Event]
    texts: list[str]
    edits: set[int]  # positions in `events`
    removals: dict[int, tuple[Literal["deleted", "erased"], Event]]
    unreadable: dict[int, Unreadable]


class EventDecoder:
    def __init__(self, settings: EventSettings) -> None:
        self._settings = settings
        self.types: dict[str, EventType] = {name: name for name in get_args(EventType.__value__)}
        self.types |= {name.lower(): meaning for name, meaning in settings.event_types.items()}
        self._parse = _mapped_adapter(settings).validator.validate_json

    def decode(self, values: Sequence[bytes | None]) -> Decoded:
        decoded = Decoded([], [], [], set(), {}, {})
        rows, events, texts, edits, removals, unreadable = decoded
        max_bytes, max_chars = self._settings.max_record_bytes, self._settings.max_text_chars
        for row, value in enumerate(values):
            if not value or len(value) > max_bytes:
                unreadable[row] = self._wrong_size(value)
                continue
            try:
                event = self._parse(value)
            except ValidationError:
                event = self._parse_repaired(value)
                if isinstance(event, Unreadable):
                    unreadable[row] = event
                    continue
            label, text = event.get("type", "created"), event.get("text")
            meaning = label if label == "created" else self.types.get(str(label).lower())
            if meaning == "deleted" or meaning == "erased":
                removals[row] = (meaning, event)
            elif type(text) is not str or len(text) > max_chars:
                unreadable[row] = self._wrong_text(text)
            else:
                if meaning == "edited":
                    edits.add(len(events))
                rows.append(row)
                events.append(event)
                texts.append(text)
        return decoded

    def _parse_repaired(self, value: bytes) -> Event | Unreadable:
        """A byte-order mark, or an emoji cut in half, must not spare a comment its screening."""
        value = value.removeprefix(codecs.BOM_UTF8)
        value = _SURROGATES.sub(lambda match: rb"\ufffd" if match[1] else match[0], value)
        try:
            event: Event = self._parse(value)
        except ValidationError as error:
            return self._explain(error.errors(include_input=False)[0])
        return event

    def _explain(self, error: ErrorDetails) -> Unreadable:
        if error["loc"]:
            wanted = f"an integer, or a string of 1 to {MAX_ID_CHARS} characters"
            where = f"'{self._settings.id_field}' (FLAGLINE_ID_FIELD)"
            return Unreadable("bad_id", f"{where} is missing, or is not {wanted}")
        if error["type"] != "json_invalid":
            return Unreadable("not_an_object", "the record is JSON, but not an object")
        if "recursion limit" in error["msg"]:
            return Unreadable("too_deep", f"the record nests deeper than {MAX_DEPTH} levels")
        return Unreadable("not_json", error["msg"])

    def _wrong_size(self, value: bytes | None) -> Unreadable:
        if not value:
            return Unreadable("empty", "the record has no value")
        limit = f"{self._settings.max_record_bytes} bytes (FLAGLINE_MAX_RECORD_BYTES)"
        return Unreadable("too_large", f"the record is larger than {limit}")

    def _wrong_text(self, text: object) -> Unreadable:
        if isinstance(text, str):
            limit = f"{self._settings.max_text_chars} characters (FLAGLINE_MAX_TEXT_CHARS)"
            return Unreadable("too_long", f"the text is longer than {limit}")
        where = f"'{self._settings.text_field}' (FLAGLINE_TEXT_FIELD)"
        return Unreadable("bad_text", f"{where} is missing, or is not a string")


def _mapped_adapter(settings: EventSettings) -> TypeAdapter[Event]:
    def path(name: str) -> AliasPath:
        first, *rest = getattr(settings, f"{name}_field").split(".")
        return AliasPath(first, *(int(step) if step.isdecimal() else step for step in rest))

    class MappedEvent(Event):
        __pydantic_config__ = ConfigDict(  # type: ignore[misc]
            alias_generator=AliasGenerator(validation_alias=path), cache_strings="keys"
        )

    return TypeAdapter(MappedEvent)
