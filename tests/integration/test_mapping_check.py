import time

import pytest

from flagline.worker.mapping_check import mapping_problem, sample_topic
from flagline.worker.settings import WorkerSettings
from tests.support.comments import comments

GOOD = comments(100)
JUNK = [{"id": 1, "body": "elsewhere"}] * 300


@pytest.mark.parametrize(
    ("by_minutes_ago", "setting"),
    [
        pytest.param({0: JUNK}, "FLAGLINE_TEXT_FIELD", id="wrong mapping"),
        pytest.param({0: [b"\0avro"] * 100}, "FLAGLINE_COMMENTS_TOPIC", id="not JSON"),
        pytest.param({60: GOOD, 20: JUNK, 0: JUNK}, "FLAGLINE_TEXT_FIELD", id="format changed"),
        pytest.param({}, None, id="empty topic"),
        pytest.param({1: JUNK, 0: GOOD}, None, id="burst over"),
        pytest.param({60: GOOD, 5: JUNK, 0: JUNK}, None, id="burst going on"),
        pytest.param({60: GOOD, 30: JUNK}, None, id="burst, then silence"),
        pytest.param({0: [None] * 100}, None, id="tombstones"),
        pytest.param({0: [{"id": 1, "text": "x" * 200}] * 100}, None, id="long comments"),
    ],
)
def test_only_a_topic_of_unreadable_records_is_a_problem(kafka, by_minutes_ago, setting):
    topic = kafka.new_topic(partitions=2)
    for minutes, values in by_minutes_ago.items():
        kafka.produce(topic, values, timestamp=int((time.time() - 60 * minutes) * 1000))
    settings = WorkerSettings(
        kafka_bootstrap_servers=kafka.bootstrap_servers, comments_topic=topic, max_text_chars=100
    )
    problem = mapping_problem(settings, sample_topic(settings))
    assert setting in problem if setting else problem is None
