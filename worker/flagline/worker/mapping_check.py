"""Tells a wrong field mapping, which must stop the worker, from a burst of junk, which must not.

One batch cannot: a burst can be longer than any batch, and a restart can land in the middle of it.
So a run of unreadable records only raises the question, and the topic itself answers it.
"""

import re
import time
from collections import Counter
from datetime import UTC, datetime, timedelta

from flagline.model.errors import FlaglineError
from flagline.worker.events import Event, EventDecoder
from flagline.worker.kafka.history import History, Offsets
from flagline.worker.kafka.records import Record
from flagline.worker.settings import WorkerSettings

SUSPICIOUS_RUN = 50
MIN_READABLE_SHARE = 0.02
LONGEST_BURST = timedelta(minutes=10)
SAMPLE = 20  # records from each partition, at each of the two places
RECHECK_SECONDS = 30
GRACE_SECONDS = 3
_OVER_A_LIMIT = ("too_long", "too_large")
_TYPE_NAME = re.compile(r"[\w.:/-]{1,40}", re.ASCII)  # any other value may be someone's text


class MappingGuard:
    def __init__(self, settings: WorkerSettings) -> None:
        self._settings = settings
        self._run = 0
        self._trusted_until = 0.0

    def check(self, readable: int, unreadable: int) -> None:
        """Raise, before the batch is dead-lettered, if nearly all of the topic is unreadable."""
        self._run = min(SUSPICIOUS_RUN, max(0, self._run + unreadable - 9 * readable))
        if self._run < SUSPICIOUS_RUN or not unreadable or time.monotonic() < self._trusted_until:
            return
        if self._problem():
            time.sleep(GRACE_SECONDS)  # in a new topic, the junk may only have come first
            if problem := self._problem():
                raise FlaglineError(problem)
        self._trusted_until = time.monotonic() + RECHECK_SECONDS

    def _problem(self) -> str | None:
        return mapping_problem(self._settings, sample_topic(self._settings))


def mapping_problem(settings: WorkerSettings, values: list[bytes]) -> str | None:
    decoded = EventDecoder(settings).decode(values)
    # Anyone can post long comments, and that must never stop a worker.
    faults = [why for why in decoded.unreadable.values() if why.reason not in _OVER_A_LIMIT]
    if not faults or len(decoded.texts) >= MIN_READABLE_SHARE * len(faults):
        return None
    [(reason, _)] = Counter(why.reason for why in faults).most_common(1)
    detail = next(why.detail for why in faults if why.reason == reason)
    return (
        f"{len(faults)} of {len(values)} records sampled from {settings.comments_topic} "
        f"(FLAGLINE_COMMENTS_TOPIC) are unreadable: {detail}"
    )


def mapping_summary(settings: WorkerSettings, values: list[bytes]) -> str:
    """For a person: optional fields may be mapped wrongly with every record still readable."""
    decoder = EventDecoder(settings)
    decoded = decoder.decode(values)
    events = decoded.events + [event for _, event in decoded.removals.values()]
    remarks = [f"{len(events)} of {len(values)} sampled records are readable"]
    for name in sorted(Event.__optional_keys__):
        path = getattr(settings, f"{name}_field")
        if events and path != name and not any(name in event for event in events):
            remarks.append(f"none has '{path}' (FLAGLINE_{name.upper()}_FIELD)")
    types = {str(event.get("type", "created")).lower() for event in events} - decoder.types.keys()
    if unmapped := ", ".join(sorted(filter(_TYPE_NAME.fullmatch, types))[:10]):
        remarks.append(
            f"these types count as created, unless FLAGLINE_EVENT_TYPES maps them: {unmapped}"
        )
    return "; ".join(remarks)


def sample_topic(settings: WorkerSettings) -> list[bytes]:
    """The topic's newest records, and those from before the longest burst allowed."""
    with History(settings, settings.comments_topic) as history:
        records = _around(history, history.end)
        newest = max((record.timestamp for record in records), default=0) / 1000
        moment = datetime.fromtimestamp(min(newest, time.time()), UTC) - LONGEST_BURST
        records += _around(history, history.at(moment))
    # A tombstone says nothing about the mapping.
    return list({(it.partition, it.offset): it.value for it in records if it.value}.values())


def _around(history: History, middle: Offsets) -> list[Record]:
    start = {partition: offset - SAMPLE for partition, offset in middle.items()}
    stop = {partition: offset + SAMPLE for partition, offset in middle.items()}
    return [record for batch in history.read(start, stop) for record in batch]
