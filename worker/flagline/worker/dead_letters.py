"""A dead letter: an unreadable record's own bytes, with the reason and its origin in headers."""

from typing import NamedTuple, Self

from flagline.worker.events import Unreadable
from flagline.worker.kafka.records import Record
from flagline.worker.kafka.sender import Message

_PREFIX = "flagline."
MAX_KEY_BYTES = 256


class DeadLetter(NamedTuple):
    reason: str
    detail: str
    topic: str
    partition: int
    offset: int
    size: int  # of the original value; the dead letter's own is cut if its topic has no room

    @classmethod
    def of(cls, record: Record, why: Unreadable) -> Self:
        return cls(*why, record.topic, record.partition, record.offset, len(record.value or b""))

    @classmethod
    def read(cls, letter: Record) -> Self | None:
        """None for a record that something else wrote to the topic."""
        headers = {name: value or b"" for name, value in letter.headers}
        try:
            reason, detail, topic, *numbers = (headers[_PREFIX + name] for name in cls._fields)
            return cls(reason.decode(), detail.decode(), topic.decode(), *map(int, numbers))
        except KeyError, ValueError:
            return None

    def message(self, record: Record, topic: str, max_bytes: int) -> Message:
        headers = [(_PREFIX + name, str(value).encode()) for name, value in self._asdict().items()]
        key = record.key and record.key[:MAX_KEY_BYTES]
        used = len(key or b"") + sum(len(name) + len(value) + 10 for name, value in headers)
        return Message(topic, key, (record.value or b"")[: max(0, max_bytes - used)], headers)
