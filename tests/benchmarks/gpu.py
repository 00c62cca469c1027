"""The CUDA path beside the CPU's scores and Detoxify's speed: `python -m tests.benchmarks.gpu`."""

import time

import numpy as np
import torch

from flagline.cli.display import print_table
from flagline.model import Classifier
from flagline.training.examples import texts_of
from tests.benchmarks import inputs, peers


def by_the_clock(score, texts):
    """The best of three turns, so that the card has already planned every shape."""

    def turn():
        start = time.perf_counter()
        for at in range(0, len(texts), 8000):
            score(texts[at : at + 8000])
        return len(texts) / (time.perf_counter() - start)

    return max(turn() for _ in range(3))


def rows(texts, device):
    peer = by_the_clock(peers.Detoxify(device), texts[: len(texts) // 8])
    yield "Detoxify", f"{peer:,.0f}", "", "", ""
    for fast in (False, True):
        here, on_cpu = (Classifier.load(fast=fast, device=each) for each in (device, "cpu"))
        ours = by_the_clock(here.score_batch, texts)
        found, expected = (each.score_batch(texts[:10_000]) for each in (here, on_cpu))
        gap, same = np.abs(found.threat - expected.threat), found.flagged == expected.flagged
        name = "flagline --fast" if fast else "flagline"
        yield name, f"{ours:,.0f}", f"{ours / peer:.1f}x", f"{gap.max():.3f}", f"{same.mean():.2%}"


if __name__ == "__main__":
    parser = inputs.arguments(__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--rows", type=int)
    chosen = parser.parse_args()
    if chosen.device == "cuda" and not torch.cuda.is_available():
        parser.error("there is no CUDA device here; `--device cpu` runs the same steps without one")
    card = torch.cuda.get_device_name() if chosen.device == "cuda" else chosen.device
    comments = texts_of(inputs.shuffled(chosen.data))[: chosen.rows]
    columns = ["", "Comments a second", "Ratio", "Largest gap to the CPU", "Same verdict"]
    print_table(card, columns, rows(comments, chosen.device))
