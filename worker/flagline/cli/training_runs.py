"""Wires a trainer to the user's files and settings. torch loads only once they have been read."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from flagline.cli.settings import load_settings
from flagline.model.artifact import CHECKSUMS_FILE, Artifact, version_in
from flagline.model.errors import FlaglineError
from flagline.model.networks import choose_device
from flagline.model.published.options import NeuralOptions
from flagline.training.architectures import Choice
from flagline.training.examples import Example
from flagline.training.reading.columns import Columns
from flagline.training.reading.labelled import read_examples

if TYPE_CHECKING:
    from flagline.training.train import Trainer

_ALARMIST_SHARE = 0.05


def read_all(paths: Sequence[Path], text_column: str | None) -> list[Example]:
    return [row for path in paths for row in read_examples(path, Columns(text_column))]


def write_artifact(artifact: Artifact, out: Path) -> None:
    replacing = f", in place of {version_in(out)}" if (out / CHECKSUMS_FILE).exists() else ""
    artifact.write(out)
    name = f"{artifact.architecture} model {artifact.version}"
    print(f"Wrote {name} to {out}{replacing}; its README.md holds the figures.")


def say_if_alarmist(artifact: Artifact) -> None:
    """Its own held-out rows cannot show this: they are as rich in threats as its training rows."""
    from flagline.model import Classifier
    from flagline.training.evaluation.probes import ordinary

    if (share := ordinary(Classifier.from_artifact(artifact)).flagged.mean()) > _ALARMIST_SHARE:
        print(
            f"It flags {share:.0%} of the package's harmless everyday comments. Train on more "
            "rows like your traffic, or adapt the bundled model with `flagline retrain`."
        )


@contextmanager
def trainer_for(
    choices: Sequence[Choice], embeddings: Path | None, config: Path | None
) -> Iterator[Trainer]:
    if embeddings and not any(isinstance(choice.options, NeuralOptions) for choice in choices):
        raise FlaglineError(f"{choices[0].architecture} has no use for --embeddings")
    device = choose_device(load_settings(config).device)
    from flagline.cli.training_progress import training_progress
    from flagline.training.train import Trainer

    with training_progress() as report:
        yield Trainer(device, report, embeddings)
