import json
import signal
import socket

import psutil
from redis import Redis

from deploy.local.ports import free_port
from flagline.worker.screen import screen
from flagline.worker.settings import ScreenSettings
from tests.support.comments import HARMLESS, THREAT, classifier, comments
from tests.support.rig import get, metric
from tests.support.waiting import wait_for


def test_the_review_topic_holds_exactly_the_screenings_flags(rig, redis_url):
    events = comments(1500, threat_every=30)
    events += [event | {"id": at} for at, event in enumerate(events[:300])]
    rig.produce(events)
    worker = rig.start(redis_url=redis_url, fast=False, batch_bytes=20_000)
    rig.drain(worker)

    screened = screen(classifier(fast=False), [it["text"] for it in events], ScreenSettings())
    rows = screened.flagged_rows()
    expected = list(screened.verdicts(rows, [events[row]["id"] for row in rows]))
    found = [{name: flag[name] for name in expected[0]} for flag in rig.flags()]
    assert sorted(found, key=json.dumps) == sorted(expected, key=json.dumps)
    assert all(
        it.key().decode() == json.loads(it.value())["comment_id"]
        for it in rig.kafka.records(rig.review)
    )
    assert metric(worker, "flagline_comments_total") == len(events)
    assert metric(worker, "flagline_flags_total", reason="threat") == len(expected)
    assert (get(worker, "/healthz")[0], get(worker, "/readyz")[0]) == (200, 200)
    assert worker.stop() == 0


def test_no_comment_text_reaches_logs_metrics_or_redis(rig, private_redis):
    mark = "zanzibar"
    rig.produce(
        [
            {"id": 1, "text": f"{THREAT} {mark}", "community": mark, "created_at": mark},
            {"id": 2, "text": f"{HARMLESS} {mark}", "type": mark},
            {"id": 3, "text": [mark]},
            {mark: mark},
            f"{mark} is not JSON".encode(),
        ]
    )
    worker = rig.start(redis_url=private_redis.url, redis_timeout_ms=30_000, log_level="debug")
    rig.drain(worker)
    redis = Redis.from_url(private_redis.url)
    wait_for(lambda: redis.dbsize() == 2, "both scores to be cached")
    stored = [key + redis.get(key) for key in redis.scan_iter()]
    exposed = get(worker, "/metrics")[1]
    worker.stop()
    assert (len(stored), len(rig.flags()), len(rig.dead_letters())) == (2, 1, 3)
    assert mark not in worker.output + exposed + str(stored)


def test_a_wrong_field_mapping_stops_the_worker_before_any_dead_letter(rig):
    rig.produce([{"id": number, "body": THREAT} for number in range(1000)])
    stopped = rig.run("run")
    assert stopped.returncode == 2
    assert "FLAGLINE_TEXT_FIELD" in stopped.stderr.splitlines()[-1]
    assert (rig.lag(), rig.dead_letters()) == (1000, [])


def test_a_burst_of_junk_does_not_stop_it_even_at_start_up(rig):
    rig.produce([{"id": number, "body": "junk"} for number in range(3000)])
    rig.produce(comments(40, threat_every=1))
    worker = rig.start(batch_records=200)
    rig.drain(worker)
    assert (len(rig.flags()), len(rig.dead_letters())) == (40, 3000)


def test_a_stuck_loop_fails_the_health_check(rig, private_redis):
    worker = rig.start(redis_url=private_redis.url, redis_timeout_ms=600_000, stall_seconds=3)
    worker.wait_until(lambda: get(worker, "/readyz")[0] == 200, "it was ready")
    private_redis.freeze()
    rig.produce(comments(10))
    worker.wait_until(lambda: get(worker, "/healthz")[0] == 503, "it was unhealthy")
    private_redis.thaw()
    worker.wait_until(lambda: get(worker, "/healthz")[0] == 200, "it was healthy")
    rig.drain(worker)
    assert len(rig.flags()) == 1


def test_processes_share_the_work_one_port_and_one_fate(rig):
    replica = rig.start("run", "--processes", 2)
    replica.wait_until(lambda: get(replica, "/readyz")[0] == 200, "both were ready")
    rig.produce(comments(1000))
    rig.drain(replica)
    assert len({flag["flag_id"] for flag in rig.flags()}) == 100
    assert metric(replica, "flagline_comments_total") >= 1000
    assert metric(replica, "flagline_model_processes") == 2

    children = psutil.Process(replica.popen.pid).children()
    first, second = [child for child in children if "spawn_main" in " ".join(child.cmdline())]
    first.send_signal(signal.SIGKILL)
    assert replica.wait() == 2
    wait_for(lambda: not second.is_running(), "the other process to end")


def test_start_up_failures_are_one_line_with_the_fix(rig):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        nobody = f"127.0.0.1:{free_port()}"
        for settings, advice in [
            ({"review_topic": "absent"}, "flagline topics create"),
            ({"metrics_port": taken.getsockname()[1]}, "FLAGLINE_METRICS_PORT"),
            ({"kafka_bootstrap_servers": nobody, "kafka_timeout_ms": 1000}, "BOOTSTRAP_SERVERS"),
        ]:
            failed = rig.run("run", **settings)
            assert (failed.returncode, "Traceback" in failed.stderr) == (2, False)
            assert advice in failed.stderr.splitlines()[-1]
