"""topics create, doctor, replay and dead-letters."""

import json
import time

from deploy.local.ports import free_port
from tests.support.comments import HARMLESS, THREAT, alarmist, comments
from tests.support.kafka import unique
from tests.support.rig import Rig


def test_topics_create_makes_only_what_is_missing(rig):
    new = {"review_topic": unique("review"), "decisions_topic": unique("decisions")}
    lines = rig.run("topics", "create", "--partitions", 2, **new).stdout.splitlines()
    assert [line.split(": ")[1] for line in lines] == [
        "already there, left as it is",
        "created",
    ] * 2
    assert [len(rig.kafka.partitions(topic)) for topic in (rig.comments, *new.values())] == [
        4,
        2,
        2,
    ]


def test_too_many_replicas_is_one_line_that_names_the_option(rig):
    refused = rig.run("topics", "create", "--replication-factor", 3, review_topic=unique("review"))
    assert refused.returncode == 2
    assert refused.stderr.endswith("give a lower --replication-factor\n")


def test_doctor_passes_a_sound_setup(rig, redis_url):
    rig.produce(comments(10))
    report = rig.run("doctor", redis_url=redis_url, redis_timeout_ms=30_000)
    assert report.returncode == 0, report.stdout + report.stderr
    assert [line[:2] for line in report.stdout.splitlines()] == ["ok"] * 8


def test_doctor_names_mapped_fields_and_types_that_the_events_do_not_bear_out(rig):
    events = [{"id": 1, "text": HARMLESS, "by": "u1", "type": kind} for kind in ("gone", THREAT)]
    rig.produce([*events, {"id": 2, "type": "deleted"}, {"id": 3}])
    report = rig.run("doctor", author_id_field="by", url_field="link").stdout
    [line] = [line for line in report.splitlines() if "events:" in line]
    assert line == (
        "ok   events: 3 of 4 sampled records are readable; none has 'link' (FLAGLINE_URL_FIELD); "
        "these types count as created, unless FLAGLINE_EVENT_TYPES maps them: gone"
    )


def test_doctor_passes_a_cluster_that_no_group_has_used(private_kafka, flagline):
    report = Rig(private_kafka, flagline).run("doctor")
    assert "ok   consumer group" in report.stdout


def test_doctor_says_how_to_fix_each_fault(rig, tmp_path):
    rig.produce(comments(10))
    report = rig.run(
        "doctor",
        review_topic="absent",
        id_field="uuid",
        redis_url=f"redis://:s3cret@127.0.0.1:{free_port()}",
        model=tmp_path / "nothing",
    )
    failures = [line for line in report.stdout.splitlines() if line.startswith("FAIL")]
    advice = ["topics create", "FLAGLINE_ID_FIELD", "FLAGLINE_REDIS_URL", "not a whole artifact"]
    assert [it in line for it, line in zip(advice, failures, strict=True)] == [True] * 4
    assert (report.returncode, "s3cret" in report.stdout + report.stderr) == (1, False)


def test_replay_screens_a_period_again_under_the_same_flag_ids(rig, tmp_path):
    for hours_ago in (72, 24, 1):
        events = [{"id": f"{hours_ago}-{text[0]}", "text": text} for text in (THREAT, HARMLESS)]
        rig.produce(events, timestamp=int((time.time() - 3600 * hours_ago) * 1000))
    assert rig.run("replay", "--since", "48h").stdout == "4 screened, 2 flagged, 0 unreadable\n"
    alarmist().write(tmp_path / "new")
    again = rig.run("replay", "--since", "48h", "--until", "2h", "--model", tmp_path / "new")
    assert (again.returncode, again.stdout) == (0, "2 screened, 2 flagged, 0 unreadable\n")

    flags = rig.flags()
    assert sorted(flag["comment_id"] for flag in flags) == ["1-I", "24-I", "24-I", "24-T"]
    assert len({flag["flag_id"] for flag in flags}) == 3
    assert rig.lag() == 6


def test_dead_letters_are_listed_and_replayed_under_new_settings(kafka, flagline):
    rig = Rig(kafka, flagline, partitions=1, output_config={"max.message.bytes": 4000})
    long_text = f"{HARMLESS} " * 200 + THREAT
    rig.produce([{"id": "short", "text": f"{THREAT} " * 3}, {"id": "long", "text": long_text}])
    rig.produce([b"\x1b[2Jjunk"])
    rig.drain(rig.start(max_text_chars=50))

    listing = rig.run("dead-letters", "list", "--show-bytes").stdout
    letters = [json.loads(line) for line in listing.splitlines()]
    assert [(it["reason"], it["offset"]) for it in letters] == [
        ("too_long", 0),
        ("too_long", 1),
        ("not_json", 2),
    ]
    assert (letters[2]["bytes"], "\x1b" in listing) == ("\x1b[2Jjunk", False)

    replayed = rig.run("dead-letters", "replay")
    assert (replayed.returncode, replayed.stdout) == (1, "2 screened, 2 flagged, 1 unreadable\n")
    assert [flag["source"]["offset"] for flag in rig.flags()] == [0, 1]
    assert len(rig.dead_letters()) == 3
