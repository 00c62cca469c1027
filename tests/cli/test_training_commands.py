import re
from pathlib import Path

import pytest

from flagline.cli.training_runs import say_if_alarmist
from flagline.model import Classifier
from flagline.model.artifact import BUNDLED, Artifact
from flagline.model.errors import FlaglineError
from flagline.model.store import bundled_version
from flagline.training.architectures import DEFAULTS
from flagline.training.cross_validation import mean_and_spread
from tests.support.comments import HARMLESS, THREAT, alarmist, comments
from tests.support.decisions import UNSEEN_SLANG, slang_decisions, threat_corpus, write_rows


def test_training_is_seeded_and_learns_its_own_data(invoke):
    data = write_rows(Path("rows.jsonl"), slang_decisions())
    for out in ("a", "b"):
        assert (
            invoke("train", "--arch=cnn", "--data", data, "--out", out, "--set=epochs=2").exit_code
            == 0
        )
    assert Artifact.read("a").version == Artifact.read("b").version
    assert "English only" in Path("a/README.md").read_text()
    slang, harmless = Classifier.load("a").score_batch([UNSEEN_SLANG, HARMLESS])
    assert slang.threat > 0.5 > harmless.threat
    assert slang.offensive < 0.001  # no row had that label


def test_the_help_names_every_architecture(invoke):
    words = set(re.findall(r"[\w-]+", re.sub(r"-\n\s+", "-", invoke("train", "--help").stdout)))
    assert words >= DEFAULTS.keys()


def test_training_on_one_class_is_refused(invoke):
    data = write_rows(Path("rows.jsonl"), [row | {"threat": 0} for row in slang_decisions()])
    with pytest.raises(FlaglineError, match="threat is 1 for 0"):
        invoke("train", "--data", data, "--out", "a")
    assert not Path("a").exists()


def test_evaluate_gives_each_source_and_an_inert_report(invoke):
    rows = [
        (THREAT, 1, "a"),
        (HARMLESS, 0, "a"),
        ("<script>hello</script>", 1, "b"),
        (THREAT, 0, "b"),
    ]
    data = write_rows(
        Path("rows.jsonl"), [{"text": t, "threat": y, "source": s} for t, y, s in rows]
    )
    shown = invoke("evaluate", "--data", data, "--fast", "--report", "report.html").stdout
    precision_by_source = re.findall(r"^ *(a|b|all) +\d+ +\d+ +([\d.]+)", shown, re.MULTILINE)
    assert precision_by_source[:3] == [("a", "1.000"), ("b", "0.000"), ("all", "0.500")]
    for title in ("Recall by false flags", "Behaviour suite", "disguised", "Identity terms"):
        assert title in shown
    report = Path("report.html").read_text()
    assert "&lt;script&gt;hello" in report
    assert "data:image/png" in report


def test_compare_lists_what_would_change(invoke):
    alarmist().write("loud")
    data = write_rows(Path("rows.jsonl"), comments(20))
    shown = invoke("compare", "bundled", "loud", "--data", data, "--fast").stdout
    assert "B newly flags 18" in shown
    assert "B drops 0" in shown
    assert "from 2 to 20 of 20 comments (+900.0%)" in shown


def test_traffic_is_read_with_the_worker_s_field_mapping(invoke, monkeypatch):
    monkeypatch.setenv("FLAGLINE_TEXT_FIELD", "comment.body")
    data = write_rows(Path("dump.jsonl"), [{"comment": {"body": c["text"]}} for c in comments(20)])
    assert "from 2 to 2 of 20" in invoke("compare", "bundled", "bundled", "--data", data).stdout
    team = ("--comments-per-day=100", "--reviews-per-day=10")
    assert "FLAGLINE_THRESHOLD=" in invoke("threshold", "--data", data, *team).stdout


def test_the_suggested_threshold_fills_the_team_s_day(invoke):
    data = write_rows(Path("rows.jsonl"), slang_decisions())
    team = ("--comments-per-day=16000", "--reviews-per-day=1000")
    shown = invoke("threshold", "--data", data, *team, "--fast").stdout
    threshold = re.search(r"FLAGLINE_THRESHOLD=([\d.]+)", shown)[1]
    assert re.search(r"Fits the team +[\d.]+ +1,000 +12\.5% +7,000", shown)
    assert "Flagged 10 of 160" in invoke("scan", data, "--fast", "--threshold", threshold).stdout
    assert Path("threshold.png").read_bytes().startswith(b"\x89PNG")


def test_without_labels_example_threats_show_what_a_threshold_would_miss(invoke):
    data = write_rows(Path("rows.jsonl"), comments(200))
    shown = invoke("threshold", "--data", data, "--comments-per-day=200", "--reviews-per-day=10")
    now, fitted = map(int, re.findall(r"(\d+)% *$", shown.stdout, re.MULTILINE))
    assert now >= 90 > fitted
    assert "drops threats" in shown.stdout


def test_a_trained_model_that_flags_everyday_comments_is_pointed_out(capsys):
    say_if_alarmist(Artifact.read(BUNDLED))
    assert capsys.readouterr().out == ""
    say_if_alarmist(alarmist())
    assert re.match(r"It flags \d+% of", capsys.readouterr().out)


def test_a_figure_that_no_fold_defines_is_called_undefined():
    assert mean_and_spread([float("nan"), 0.5]) == "undefined"


def test_a_sample_too_small_for_the_team_s_share_gets_no_recommendation(invoke):
    data = write_rows(Path("rows.jsonl"), comments(20))
    team = ("--comments-per-day=2000000", "--reviews-per-day=500")
    shown = invoke("threshold", "--data", data, *team, "--fast").stdout
    assert "40,000 comments" in shown
    assert "Set FLAGLINE_THRESHOLD" not in shown


def test_a_store_that_is_not_there_is_named(invoke):
    listed = invoke("models", "list", "--store", "modles")
    assert f"nothing is published in {Path('modles').absolute()}" in listed.stderr


def test_the_store_s_commands_steer_scan(invoke, monkeypatch):
    monkeypatch.setenv("FLAGLINE_MODEL_STORE", "store")
    alarmist().write("loud")
    Path("a.txt").write_text(HARMLESS)
    assert invoke("models", "current").stdout == f"{bundled_version()}\n"

    invoke("models", "promote", "loud")
    assert f"* {alarmist().version} published" in invoke("models", "list").stdout
    assert f"Version {alarmist().version}" in invoke("models", "show").stdout
    assert "Flagged 1 of 1" in invoke("scan", "a.txt", "--fast").stdout

    invoke("models", "rollback")
    assert "Flagged 0 of 1" in invoke("scan", "a.txt", "--fast").stdout


def test_a_published_system_scans_and_evaluates_but_is_not_retrained(invoke):
    data = write_rows(Path("rows.jsonl"), slang_decisions())
    invoke("train", "--arch=ngram-svm", "--data", data, "--out=svm")
    assert "Flagged 80 of 160" in invoke("scan", data, "--model=svm").stdout
    assert re.search(
        r"all +160 +80 +1\.000", invoke("evaluate", "--data", data, "--model=svm").stdout
    )
    invoke("models", "promote", "svm", "--store=store")
    with pytest.raises(FlaglineError, match="the current model is a ngram-svm"):
        invoke("retrain", "--data", data, "--store=store")


def test_a_grid_is_cross_validated_and_only_its_best_meets_the_held_out_comments(invoke):
    rows = [(row["threat"], row["text"]) for row in slang_decisions()]
    Path("corpus.txt").write_text(threat_corpus(zip(rows[:80], rows[80:], strict=True)))
    choices = ("--arch=ngram-svm", "--set=c=1", "--set=features=trigrams", "--set=features=words")
    shown = invoke("crossvalidate", "--data=corpus.txt", *choices, "--folds=2", "--seeds=2").stdout
    developed, tested = shown.split("held out: 32 rows")
    assert re.findall(r"features=(\w+) +[\d.]+ ± ", developed) == ["trigrams", "words"]
    assert re.findall(r"features=(\w+) +[\d.]+ ± ", tested) == ["words"]
