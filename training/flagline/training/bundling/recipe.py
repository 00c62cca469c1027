"""From the data folder to the finished artifact."""

import random
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import safetensors.numpy
import torch

from flagline.model.artifact import Artifact
from flagline.model.classifier import Classifier
from flagline.model.cnn import Cnn
from flagline.model.encoder import Encoder
from flagline.model.scores import Head
from flagline.model.tokenizer import Tokenizer
from flagline.model.weights import Weights
from flagline.training import card, pretrained
from flagline.training.bundling import offence_stages
from flagline.training.bundling.corpus import Corpus, load_corpus, load_olid_tests
from flagline.training.bundling.joining import joined
from flagline.training.bundling.stages import LAST_MUTATIONS, MUTATIONS, Stages
from flagline.training.bundling.teacher import OFFENCE, TARGETS, Subject
from flagline.training.calibrate import calibrate, with_thresholds
from flagline.training.evaluation.metrics import threshold_flagging
from flagline.training.examples import texts_of
from flagline.training.export import cnn_artifact, with_second_look
from flagline.training.fit import Report, named
from flagline.training.offence import balance_offence_heads
from flagline.training.reading.labelled import read_examples

# Shares of everyday comments.
SECOND_LOOK_SHARE = 0.04
FLAGGED_SHARE, FLAGGED_SHARE_IF_FAST = 0.0025, 0.002


def build(data: Path, work: Path, *, seed: int, device: str, report: Report) -> Artifact:
    corpus, start = load_corpus(data), pretrained.download()
    work.mkdir(parents=True, exist_ok=True)

    def stage(name: str, run: Callable[[Stages], Weights]) -> Weights:
        """Each stage is seeded afresh, so a resumed run ends as an unbroken one does."""
        path = work / f"{name}.safetensors"
        if not path.exists():
            torch.manual_seed(seed)
            result = run(Stages(corpus, start, device, random.Random(seed), named(report, name)))
            safetensors.numpy.save_file(result, path.with_suffix(".partial"))
            path.with_suffix(".partial").rename(path)
        return safetensors.numpy.load_file(path)

    first_cnn = Cnn.from_weights(stage("first-cnn", Stages.first_cnn))
    first = Classifier.from_artifact(cnn_artifact(start.tokenizer, first_cnn), device=device)
    teacher = stage("teacher", lambda stages: stages.teacher(first))
    lessons = stage("lessons", lambda stages: stages.lessons(first, teacher))
    encoder = stage("second-look", lambda stages: stages.second_look(first, lessons))
    drafts = stage("drills", lambda stages: stages.drills(first, encoder, MUTATIONS))
    drills = stage("reviewed-drills", lambda stages: stages.reviewed_drills(drafts, teacher))
    look = stage(
        "hardened-look", lambda stages: stages.hardened_look(first, lessons, encoder, drills)
    )
    threats = stage("threat-cnn", lambda stages: stages.threat_cnn(first, lessons, drills))
    last = stage("last-drills", lambda stages: stages.drills(first, look, LAST_MUTATIONS))
    threats = stage("polished-cnn", lambda stages: stages.polished_cnn(first, threats, last))

    cnn = joined(threats, _offence_cnn(stage))
    artifact = assemble(corpus, start.tokenizer, cnn, Encoder.from_weights(look))
    held_out = {
        "Policy dev set (model-labelled, chosen to be hard)": read_examples(
            data / "threats/policy-dev.jsonl.gz"
        ),
        "OLID's official test sets": load_olid_tests(data),
    }
    credits = Path(__file__).with_name("credits.md").read_text("utf-8")
    return card.with_card(artifact, credits, held_out, corpus.everyday_check)


def _offence_cnn(stage: Callable[[str, Callable[[Stages], Weights]], Weights]) -> Weights:
    drills = stage("offence-drills", offence_stages.new_drills)

    def lessons(name: str, subject: Subject) -> Weights:
        teacher = stage(f"{name}-teacher", lambda it: offence_stages.teacher(it, subject))
        return stage(
            f"{name}-lessons", lambda it: offence_stages.lessons(it, subject, teacher, drills)
        )

    taught = [lessons("offence", OFFENCE), lessons("target", TARGETS)]
    return stage("offence-cnn", lambda stages: offence_stages.cnn(stages, drills, taught))


def assemble(corpus: Corpus, tokenizer: Tokenizer, cnn: Cnn, encoder: Encoder) -> Artifact:
    validation, everyday = corpus.validation, texts_of(corpus.everyday)
    balance_offence_heads(cnn, tokenizer, validation.olid)
    artifact = cnn_artifact(tokenizer, cnn)

    suspicion = Classifier.from_artifact(artifact).score_batch(everyday).comments[:, Head.THREAT]
    least = threshold_flagging(suspicion, SECOND_LOOK_SHARE)
    gate = round(float(np.log(least / (1 - least))), 3)
    artifact = replace(with_second_look(artifact, encoder), gate=gate)

    natural_mix = validation.labelled + [row._replace(threat=0) for row in validation.unlabelled]
    return with_thresholds(
        calibrate(artifact, natural_mix + validation.written),
        lambda classifier: threshold_flagging(
            classifier.score_batch(everyday).threat,
            FLAGGED_SHARE_IF_FAST if classifier.fast else FLAGGED_SHARE,
        ),
    )
