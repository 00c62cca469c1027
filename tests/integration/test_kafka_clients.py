import threading
import time

import pytest
from kafka.errors import KafkaError, KafkaTimeoutError
from prometheus_client import REGISTRY

from deploy.local.ports import free_port
from flagline.model.errors import FlaglineError
from flagline.worker import metrics
from flagline.worker.kafka import source as source_module
from flagline.worker.kafka.clients import explained, open_admin, open_consumer, open_producer
from flagline.worker.kafka.sender import Message, close_producer, send_confirmed
from flagline.worker.kafka.source import CommentSource
from flagline.worker.settings import KafkaSettings, WorkerSettings
from tests.support.comments import comments
from tests.support.rig import Rig
from tests.support.secure_kafka import PASSWORD
from tests.support.waiting import wait_for


def send(settings, topic, value):
    producer = open_producer(KafkaSettings(**settings))
    try:
        send_confirmed(producer, [Message(topic, b"key", value)])
    finally:
        close_producer(producer)


def test_a_refused_message_raises(kafka):
    topic = kafka.new_topic(config={"max.message.bytes": 1000})
    with pytest.raises(KafkaError, match="MessageSizeTooLarge"):
        send({"kafka_bootstrap_servers": kafka.bootstrap_servers}, topic, b"x" * 2000)


@pytest.mark.parametrize("connect", [open_admin, open_producer, lambda it: open_consumer(it, "g")])
def test_a_failed_connection_leaves_no_thread_behind(connect):
    before = set(threading.enumerate())
    nobody = KafkaSettings(
        kafka_bootstrap_servers=f"127.0.0.1:{free_port()}", kafka_timeout_ms=1000
    )
    with pytest.raises(KafkaTimeoutError):
        connect(nobody)
    assert set(threading.enumerate()) <= before


def test_slow_batches_are_committed_one_by_one_and_none_is_skipped(rig, monkeypatch, request):
    monkeypatch.setattr(source_module, "HOLD_SECONDS", 0)
    monkeypatch.setattr(source_module, "COMMIT_SECONDS", 0)
    rig.produce([b"%100d" % number for number in range(40)])
    source = CommentSource(WorkerSettings(**rig.settings, batch_bytes=1000))
    request.addfinalizer(source.close)
    seen = []
    while len(seen) < 40:
        batch = wait_for(source.next_batch, "a batch")
        assert len(batch) <= 10
        seen += [int(record.value) for record in batch]
        source.commit()
        assert rig.lag() == 40 - len(seen)
    assert sorted(seen) == list(range(40))


def test_a_stop_commits_a_batch_whose_commit_was_not_yet_due(rig, monkeypatch, request):
    monkeypatch.setattr(source_module, "COMMIT_SECONDS", 3600)
    rig.produce([b"x"] * 40)
    source = CommentSource(WorkerSettings(**rig.settings))
    request.addfinalizer(source.close)
    seen = len(wait_for(source.next_batch, "a batch"))
    source.commit()
    assert rig.lag() == 40
    source.commit(final=True)
    assert rig.lag() == 40 - seen


def test_lag_is_measured_in_records_and_in_seconds(kafka, flagline, request):
    rig = Rig(kafka, flagline, partitions=1)
    rig.produce([b"x"] * 5000, timestamp=int((time.time() - 3600) * 1000))
    source = CommentSource(WorkerSettings(**rig.settings, batch_records=1))
    request.addfinalizer(source.close)
    metrics.LAG_RECORDS.set(0)
    seen = []

    def lag_after_a_batch():
        seen.extend(source.next_batch())
        return REGISTRY.get_sample_value("flagline_lag_records")

    assert wait_for(lag_after_a_batch, "a lag") == 5000 - len(seen)
    assert REGISTRY.get_sample_value("flagline_lag_seconds") >= 3600


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"])
def test_sasl_over_tls(secure_kafka, mechanism):
    topic = secure_kafka.new_topic()
    send(secure_kafka.login("root", mechanism), topic, b"1")
    assert secure_kafka.read(topic) == [1]


def test_a_client_certificate(secure_kafka):
    topic, folder = secure_kafka.new_topic(), secure_kafka.broker.folder
    settings = {
        "kafka_bootstrap_servers": secure_kafka.broker.addresses["SSL"],
        "kafka_security_protocol": "SSL",
        "kafka_ca_file": folder / "ca.pem",
        "kafka_cert_file": folder / "client.pem",
    }
    send(settings, topic, b"1")
    assert secure_kafka.read(topic) == [1]


@pytest.mark.parametrize("setting", ["kafka_ca_file", "kafka_cert_file"])
def test_a_file_that_is_no_certificate_is_named(tmp_path, setting):
    (path := tmp_path / "notes.pem").write_text("not a certificate")
    settings = KafkaSettings(kafka_security_protocol="SSL", **{setting: path})
    with pytest.raises(FlaglineError, match=rf"FLAGLINE_{setting.upper()} \(.*notes\.pem\)"):
        open_admin(settings)


def test_a_broker_with_an_unknown_certificate_is_refused(secure_kafka):
    untrusting = secure_kafka.login("root") | {"kafka_ca_file": None, "kafka_timeout_ms": 2000}
    settings = KafkaSettings(**untrusting)
    with pytest.raises(FlaglineError, match="certificates"), explained(settings):
        open_admin(settings)


def test_a_worker_signs_in_and_never_shows_a_password(secure_kafka, flagline):
    rig = Rig(secure_kafka, flagline, **secure_kafka.login("root", "SCRAM-SHA-512"))
    rig.produce(comments(50))
    worker = rig.start(log_level="debug")
    rig.drain(worker)
    refused = rig.run(
        "run", kafka_password=f"not-{PASSWORD}", kafka_timeout_ms=2000, log_level="debug"
    )
    assert (len(rig.flags()), refused.returncode) == (5, 2)
    assert "credentials" in refused.stderr.splitlines()[-1]
    assert PASSWORD not in worker.output + refused.stderr


def test_doctor_names_each_missing_permission(secure_kafka, flagline):
    rig = Rig(secure_kafka, flagline, **secure_kafka.login("limited"))
    secure_kafka.grant("READ", "TOPIC", rig.comments)
    secure_kafka.grant("READ", "TOPIC", rig.review)
    report = rig.run("doctor").stdout
    assert [line.partition("user ")[2] for line in report.splitlines() if "FAIL" in line] == [
        f"WRITE on the topic {rig.review}",
        f"WRITE on the topic {rig.dead}",
        f"READ on the group {rig.group}",
    ]
