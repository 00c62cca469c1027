"""The Python call beside its peers, on one thread: `python -m tests.benchmarks.model`."""

import dataclasses
import math
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure

from flagline.cli.display import print_table
from flagline.model import Classifier, weights
from flagline.model.artifact import BUNDLED, CNN_FILE, Artifact
from tests.benchmarks import inputs, peers
from tests.benchmarks.timing import rate, timed


def kernel(artifact, texts):
    classifier = Classifier.from_artifact(artifact, fast=True, device="cpu")
    tokens = classifier.tokenizer.tokenize(texts[:20_000])
    peer = peers.OnnxCnn(weights.unpack(artifact.files[CNN_FILE]))
    peer(tokens.ids, tokens.spans[:100])
    classifier.score_batch(texts[-100:])
    theirs, slow = timed(peer, tokens.ids, tokens.spans)
    ours, quick = timed(classifier.first_look, tokens)
    np.testing.assert_allclose(ours, theirs, atol=0.3)
    count = len(tokens.spans)
    row = [f"{count / slow:,.0f}", f"{count / quick:,.0f}", f"{slow / quick:.0f}x"]
    print_table("Sentences a second", ["Our CNN in ONNX Runtime", "Folded", "Ratio"], [row])


def interfaces(artifact, data, kinds):
    def ours(model, fast=False):
        return Classifier.from_artifact(model, fast=fast, device="cpu").score_batch

    systems = {
        "fast": ours(artifact, fast=True),
        "default": ours(artifact),
        "SVM": peers.svm(data),
        "ONNX CNN": peers.ThesisCnn(data),
    }
    detoxify, rates = peers.Detoxify(), {}
    for kind, texts in (kinds | {"One at a time": kinds["Ordinary comments"]}).items():
        batch = {"One at a time": 1, "Very long": 20}.get(kind, 2000)
        # They take turns, and each keeps its best, since a machine's speed comes and goes.
        turns = [[rate(score, texts, batch, 1) for score in systems.values()] for _ in range(3)]
        rates[kind] = dict(zip(systems, np.max(turns, axis=0), strict=True))
        rates[kind]["Detoxify"] = rate(detoxify, texts, min(batch, 256), seconds=5)

    pairs = [("fast", "SVM"), ("fast", "ONNX CNN"), ("default", "Detoxify")]
    rows = [
        [kind, *(f"{n:,.0f}" for n in by.values()), *(f"{by[a] / by[b]:.1f}x" for a, b in pairs)]
        for kind, by in rates.items()
    ]
    print_table("Comments a second", ["", *systems, "Detoxify", *map(" / ".join, pairs)], rows)

    always = ours(dataclasses.replace(artifact, gate=-math.inf))
    worst = rate(always, kinds["The comments file"], 100)
    peer = rates["The comments file"]["Detoxify"]
    print(f"With a second look at every sentence: {worst:,.0f}, {worst / peer:.1f}x Detoxify")
    for kind in ("The comments file", "Ordinary comments"):
        looks = systems["default"](kinds[kind][:10_000]).second_looks
        print(f"{kind}: {looks / 100:.1f} second looks for each 100")
    return rates


def plot(rates, path):
    figure = Figure(figsize=(8, 3.8), layout="constrained")
    axes = figure.subplots()
    for name, marker in zip(next(iter(rates.values())), "oDs^v", strict=True):
        label = f"flagline, {name}" if name.islower() else name
        axes.plot([by[name] for by in rates.values()], list(rates), marker, label=label)
    axes.set(xscale="log", xlabel="Comments a second, on one core")
    axes.invert_yaxis()
    axes.grid(alpha=0.3)
    figure.legend(loc="outside upper center", ncols=5, frameon=False)
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    parser = inputs.arguments(__doc__)
    parser.add_argument("--plot", type=Path)
    chosen = parser.parse_args()
    torch.set_num_threads(1)
    bundled, comments = Artifact.read(BUNDLED), inputs.kinds(chosen.data)
    kernel(bundled, comments["The comments file"])
    measured = interfaces(bundled, chosen.data, comments)
    if chosen.plot:
        plot(measured, chosen.plot)
