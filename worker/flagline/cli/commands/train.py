from pathlib import Path
from typing import Annotated

import typer

from flagline.cli.options import Config, TextColumn
from flagline.model.errors import FlaglineError, require_extra

app = typer.Typer()

_ARCHITECTURES = (
    "cnn, cnn-simple, cnn-2017, cnn-stacked, lstm, bilstm, bigru, ngram-svm, ngram-maxent or logreg"
)

Data = Annotated[
    list[Path], typer.Option(metavar="FILE", help="Rows with text and labels; repeatable.")
]
Out = Annotated[Path, typer.Option(metavar="DIR", help="Where to write the artifact.")]
Seed = Annotated[int, typer.Option(help="The same seed and data give the same model.")]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="An option, such as epochs=4; repeatable."),
]
Embeddings = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="GloVe or word2vec text, for the papers' neural networks."),
]


@app.command()
def train(
    data: Data,
    out: Out,
    arch: Annotated[str, typer.Option(metavar="NAME", help=f"{_ARCHITECTURES}.")] = "cnn",
    assignments: Assignments = None,
    embeddings: Embeddings = None,
    seed: Seed = 0,
    text_column: TextColumn = None,
    config: Config = None,
) -> None:
    """Train a new model from labelled comments."""
    require_extra("train", "torch")
    from flagline.cli.training_runs import read_all, say_if_alarmist, trainer_for, write_artifact
    from flagline.model.artifact import check_replaceable
    from flagline.training.architectures import grid

    choice, *others = grid(arch, assignments or ())
    if others:
        raise FlaglineError("--set names an option twice; `flagline crossvalidate` tries several")
    check_replaceable(out)
    examples = read_all(data, text_column)
    with trainer_for([choice], embeddings, config) as trainer:
        artifact = trainer.train_with_card(choice, examples, seed)
    write_artifact(artifact, out)
    say_if_alarmist(artifact)


@app.command()
def crossvalidate(
    data: Data,
    arch: Annotated[list[str], typer.Option(metavar="NAME", help=f"{_ARCHITECTURES}; repeatable.")],
    assignments: Assignments = None,
    embeddings: Embeddings = None,
    folds: Annotated[int, typer.Option(min=2)] = 5,
    seeds: Annotated[int, typer.Option(min=1, help="How many times to repeat each run.")] = 3,
    text_column: TextColumn = None,
    config: Config = None,
) -> None:
    """Compare architectures by k folds. To try a grid, --set an option several times."""
    require_extra("train", "torch")
    from flagline.cli.display import print_table
    from flagline.cli.training_runs import read_all, trainer_for
    from flagline.training.architectures import grid

    grids = [grid(name, assignments or ()) for name in arch]
    examples = read_all(data, text_column)
    with trainer_for([choices[0] for choices in grids], embeddings, config) as trainer:
        from flagline.training.cross_validation import cross_validate

        for table in cross_validate(trainer, grids, examples, folds=folds, seeds=seeds):
            print_table(*table)


@app.command()
def rebuild(
    data: Annotated[Path, typer.Option(metavar="DIR", help="The public data: docs/training.md.")],
    out: Out,
    work: Annotated[
        Path, typer.Option(metavar="DIR", help="Keeps each finished stage, so a run can resume.")
    ],
    seed: Seed = 0,
    config: Config = None,
) -> None:
    """Build the bundled model again, second look and all. It takes hours on a CPU."""
    require_extra("train", "torch", "transformers", "anyascii")
    from flagline.cli.settings import load_settings
    from flagline.cli.training_progress import training_progress
    from flagline.cli.training_runs import write_artifact
    from flagline.model.artifact import check_replaceable
    from flagline.model.networks import choose_device
    from flagline.training.bundling.recipe import build

    device = choose_device(load_settings(config).device)
    check_replaceable(out)
    with training_progress() as report:
        artifact = build(data, work, seed=seed, device=device, report=report)
    write_artifact(artifact, out)
