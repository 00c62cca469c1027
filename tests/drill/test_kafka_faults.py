"""Kafka refuses, dies, falls silent or forgets."""

from contextlib import ExitStack

import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import NewPartitions

from deploy.local.kafka_broker import KafkaBroker
from deploy.local.ports import free_port
from tests.drill.proxy import Proxy
from tests.support.comments import comments
from tests.support.kafka import Kafka
from tests.support.rig import get, logged, metric
from tests.support.waiting import wait_for

SHORT_TIMEOUT_MS = 3000


def warmed_up(drill, worker):
    drill.feed(comments(500))
    drill.drain(worker)
    return worker


def delete_review_topic(drill):
    drill.keep_flags()
    drill.kafka.admin.delete_topics([drill.review])[drill.review].result()
    wait_for(lambda: not drill.kafka.partitions(drill.review), "the topic to be gone")


@pytest.mark.slow
def test_nothing_is_committed_while_the_review_topic_is_gone(drill):
    worker = warmed_up(drill, drill.start(kafka_timeout_ms=SHORT_TIMEOUT_MS))
    delete_review_topic(drill)
    drill.feed(comments(100, threat_every=1))
    worker.wait_for_output("flagline topics create")
    assert drill.lag() == 100
    assert get(worker, "/readyz")[0] == 503
    drill.kafka.create_topic(drill.review)
    drill.healed()
    drill.verify(" 2 review topic deleted", worker)


def allowed_to_work(drill_on, secure_kafka):
    drill = drill_on(secure_kafka, **secure_kafka.login("limited"))
    secure_kafka.grant("READ", "GROUP", drill.group)
    secure_kafka.grant("READ", "TOPIC", drill.comments)
    secure_kafka.grant("WRITE", "TOPIC", drill.dead)
    secure_kafka.grant("WRITE", "TOPIC", drill.review)
    secure_kafka.grant("DESCRIBE", "TOPIC", drill.review)
    return drill


def test_a_denied_send_stops_the_worker_with_nothing_committed(drill_on, secure_kafka):
    drill = allowed_to_work(drill_on, secure_kafka)
    worker = warmed_up(drill, drill.start())
    secure_kafka.revoke("WRITE", "TOPIC", drill.review)
    drill.feed(comments(100, threat_every=1))
    assert worker.wait() == 2
    assert "Kafka denied access" in worker.output
    secure_kafka.grant("WRITE", "TOPIC", drill.review)
    drill.healed()
    drill.verify(" 2 review topic denied", drill.start())


def test_the_drill_catches_a_worker_that_trusts_flush(drill_on, secure_kafka):
    drill = allowed_to_work(drill_on, secure_kafka)
    worker = warmed_up(drill, drill.start_faulty("trust-flush"))
    secure_kafka.revoke("WRITE", "TOPIC", drill.review)
    drill.feed(comments(100, threat_every=1))
    drill.healed()
    assert drill.audit("broken on purpose: trusts flush()", worker).missing > 0


@pytest.mark.slow
@pytest.mark.parametrize("outage", ["short", "long"])
def test_the_worker_outlasts_a_broker_restart(drill_on, private_kafka, outage):
    drill = drill_on(private_kafka, kafka_timeout_ms=60_000 if outage == "short" else 3000)
    drill.feed(comments(40_000, threat_every=3))
    worker = drill.start()
    worker.wait_until(lambda: metric(worker, "flagline_records_total"), "it had begun")
    private_kafka.broker.stop()
    if outage == "long":
        worker.wait_until(lambda: len(logged(worker, "kafka_failed")) >= 3, "it had timed out")
        assert (get(worker, "/healthz")[0], get(worker, "/readyz")[0]) == (200, 503)
    private_kafka.broker.start()
    drill.healed()
    drill.feed(comments(500))
    drill.verify(f" 5 broker killed, {outage} outage", worker)
    assert get(worker, "/readyz")[0] == 200


@pytest.fixture
def proxied(tmp_path):
    """A broker with a second listener, which clients reach only through the proxy."""
    broker, port = KafkaBroker(tmp_path / "kafka"), free_port()
    proxy = Proxy(port)
    broker.properties["listeners"] += f",PROXIED://127.0.0.1:{port}"
    broker.properties["listener.security.protocol.map"] += ",PROXIED:PLAINTEXT"
    broker.properties["advertised.listeners"] = (
        f"PLAINTEXT://{broker.bootstrap_servers},PROXIED://127.0.0.1:{proxy.port}"
    )
    broker.start()
    yield Kafka(broker), proxy
    broker.stop()
    proxy.close()


@pytest.mark.slow
def test_replies_lost_on_half_open_connections(drill_on, proxied):
    kafka, proxy = proxied
    drill = drill_on(
        kafka, kafka_bootstrap_servers=f"127.0.0.1:{proxy.port}", kafka_timeout_ms=SHORT_TIMEOUT_MS
    )
    drill.feed(comments(40_000, threat_every=3))
    worker = drill.start()
    worker.wait_until(lambda: metric(worker, "flagline_records_total"), "it had begun")
    proxy.losing_replies = True
    worker.wait_for_output("kafka_failed")
    proxy.losing_replies = False
    drill.healed()
    drill.verify(" 9 replies lost on half-open connections", worker)
    assert proxy.lost_bytes > 0


@pytest.mark.slow
def test_a_gap_left_by_retention_is_counted(drill_on, kafka):
    drill = drill_on(kafka, partitions=1)
    drill.feed(comments(500))
    first = drill.start()
    drill.drain(first)
    assert first.stop() == 0
    drill.produce(comments(300))
    drill.feed(comments(500))
    [deleted] = kafka.admin.delete_records([TopicPartition(drill.comments, 0, 800)]).values()
    deleted.result()
    drill.healed()
    worker = drill.start()
    drill.verify("10 new group, then retention overtakes it", worker)
    assert metric(worker, "flagline_skipped_offsets_total") == 300


@pytest.fixture
def three_brokers(tmp_path):
    """The first node is also the controller, and stays up."""
    shared = {"offsets.topic.replication.factor": "3", "min.insync.replicas": "2"}
    brokers = [KafkaBroker(tmp_path / "1", shared)]
    for node in ("2", "3"):
        voters = brokers[0].properties["controller.quorum.voters"]
        role = {"node.id": node, "process.roles": "broker", "controller.quorum.voters": voters}
        brokers.append(KafkaBroker(tmp_path / node, shared | role))
        brokers[-1].properties["listeners"] = f"PLAINTEXT://{brokers[-1].bootstrap_servers}"
    with ExitStack() as cleanup:
        for broker in brokers:
            cleanup.callback(broker.stop)
            broker.start()
        yield Kafka(*brokers)


@pytest.mark.slow
def test_a_leader_fails_and_partitions_are_added(drill_on, three_brokers):
    kafka = three_brokers
    drill = drill_on(kafka, kafka_timeout_ms=5000)
    kafka.admin.create_partitions([NewPartitions(drill.review, 6)])[drill.review].result()
    worker = warmed_up(drill, drill.start())
    with drill.load():
        for topic in (drill.comments, drill.review):
            assert 2 in {partition.leader for partition in kafka.partitions(topic).values()}
        kafka.brokers[1].stop()
        screened = metric(worker, "flagline_records_total")
        worker.wait_until(
            lambda: metric(worker, "flagline_records_total") > screened + 1000, "more"
        )
        kafka.brokers[1].start()
        kafka.admin.create_partitions([NewPartitions(drill.comments, 6)])[drill.comments].result()
    drill.healed()
    drill.feed(comments(500), partition=5)
    drill.verify("13 leader fails, partitions are added", worker)
