"""What a GPU trains, a CPU serves."""

import numpy as np
import pytest

from flagline.model import Classifier
from flagline.model.store import ModelStore
from flagline.training.architectures import DEFAULTS, grid
from flagline.training.examples import Example, texts_of
from flagline.training.retraining.decisions import Decision
from flagline.training.retraining.round import run_round
from flagline.training.train import Trainer
from tests.support.decisions import UNSEEN_SLANG, slang_decisions

pytestmark = pytest.mark.cuda

ROWS = [Example(row["text"], row["threat"]) for row in slang_decisions()]


@pytest.mark.parametrize("name", [name for name in DEFAULTS if "epochs" in vars(DEFAULTS[name])])
def test_each_network_learns_its_data_and_scores_alike_on_both_devices(name):
    choice = grid(name, ["epochs=6", "learning_rate=0.005"])[0]
    artifact = Trainer("cuda", lambda step: None).train(choice, ROWS, seed=0)
    on_cpu, on_gpu = (
        Classifier.from_artifact(artifact, device=device).score_batch(texts_of(ROWS))
        for device in ("cpu", "cuda")
    )
    assert (on_cpu.flagged == [row.threat for row in ROWS]).mean() > 0.9
    np.testing.assert_allclose(on_gpu.threat, on_cpu.threat, atol=0.05)


def test_a_round_of_retraining_learns_slang_and_passes_the_gate(tmp_path):
    store, decisions = ModelStore(tmp_path), [Decision(row) for row in ROWS]
    assert not store.load(store.current(), device="cpu").score(UNSEEN_SLANG).flagged
    outcome = run_round(
        store, decisions, promote=True, seed=0, device="cuda", report=lambda step: None
    )
    assert outcome.result == "promoted", outcome.message
    assert store.load(store.current(), device="cpu").score(UNSEEN_SLANG).flagged
