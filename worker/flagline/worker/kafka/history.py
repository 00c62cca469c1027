"""Reading a topic's past, outside any consumer group."""

import time
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Self

from kafka import TopicPartition
from kafka.errors import KafkaTimeoutError

from flagline.worker.kafka.clients import open_consumer
from flagline.worker.kafka.records import Record
from flagline.worker.kafka.topics import MissingTopicError
from flagline.worker.settings import KafkaSettings

type Offsets = dict[TopicPartition, int]


class History:
    """A topic as it was when this was opened: `first` and `end` are its bounds, by partition."""

    def __init__(self, settings: KafkaSettings, topic: str) -> None:
        self._topic = topic
        self._patience = 3 * settings.kafka_timeout_ms / 1000
        self._consumer = open_consumer(settings, None, fetch_max_wait_ms=10)

    def __enter__(self) -> Self:
        try:
            numbers = self._consumer.partitions_for_topic(self._topic)
            if not numbers:
                raise MissingTopicError(self._topic)
            partitions = [TopicPartition(self._topic, number) for number in sorted(numbers)]
            self._consumer.assign(partitions)
            self.first: Offsets = self._consumer.beginning_offsets(partitions)
            self.end: Offsets = self._consumer.end_offsets(partitions)
        except BaseException:
            self._consumer.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._consumer.close()

    def at(self, moment: datetime) -> Offsets:
        """Where each partition's records from that moment on begin."""
        milliseconds = max(0, int(moment.timestamp() * 1000))
        found = self._consumer.offsets_for_times(dict.fromkeys(self.end, milliseconds))
        return {it: found[it].offset if found[it] else end for it, end in self.end.items()}

    def read(
        self, start: Mapping[TopicPartition, int], stop: Mapping[TopicPartition, int]
    ) -> Iterator[list[Record]]:
        """Batches from `start` up to `stop`, as far as the topic still has them."""
        for partition in start:
            first = max(start[partition], self.first[partition])
            yield from self._read_partition(
                partition, first, min(stop[partition], self.end[partition])
            )

    def _read_partition(
        self, partition: TopicPartition, position: int, stop: int
    ) -> Iterator[list[Record]]:
        self._consumer.assign([partition])
        self._consumer.seek(partition, position)
        moved_at = time.monotonic()
        while position < stop:
            polled = self._consumer.poll(200, min(2000, stop - position)).get(partition, [])
            if batch := [record for record in polled if record.offset < stop]:
                yield batch
            if (reached := self._consumer.position(partition, timeout_ms=1000) or 0) > position:
                position, moved_at = reached, time.monotonic()
            elif time.monotonic() - moved_at > self._patience:
                raise KafkaTimeoutError(f"no records from {partition}")
