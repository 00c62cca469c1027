"""The papers' method: hold out every fifth comment, choose by k folds, and repeat over seeds."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from flagline.model.classifier import Classifier
from flagline.model.errors import FlaglineError
from flagline.training.architectures import Choice
from flagline.training.evaluation import metrics
from flagline.training.evaluation.scored import Scored
from flagline.training.evaluation.tables import Table
from flagline.training.examples import Example, kinship
from flagline.training.train import Trainer

type Split = tuple[list[Example], list[Example]]  # to train on, and to test on
type Figures = dict[str, list[float]]  # each measure's value for each seed

HELD_OUT_EVERY = 5


def cross_validate(
    trainer: Trainer,
    grids: Sequence[Sequence[Choice]],
    examples: Sequence[Example],
    *,
    folds: int,
    seeds: int,
) -> Iterator[Table]:
    """Only the best choice of each grid meets the held-out comments."""
    splits, final = plan(examples, folds)
    developed = {choice: measure(trainer, choice, splits, seeds) for g in grids for choice in g}
    over = f"mean and standard deviation of {seeds} seed{'s' * (seeds > 1)}"
    yield _table(f"{folds}-fold cross-validation, {over}", developed)

    def merit(choice: Choice) -> list[float]:
        return [float(np.mean(values)) for values in developed[choice].values()]

    best = [max(choices, key=merit) for choices in grids]
    tested = {choice: measure(trainer, choice, [final], seeds) for choice in best}
    yield _table(f"Every fifth comment, held out: {len(final[1]):,} rows", tested)


def plan(examples: Sequence[Example], folds: int) -> tuple[list[Split], Split]:
    """The folds, and the final split. Rows of one comment are never parted."""
    comments = _comments(examples)
    held_out = comments[HELD_OUT_EVERY - 1 :: HELD_OUT_EVERY]
    del comments[HELD_OUT_EVERY - 1 :: HELD_OUT_EVERY]
    if len(comments) < folds or not held_out:
        raise FlaglineError(f"{len(comments)} comments are too few for {folds} folds")
    # The papers cut contiguous blocks. Other files may be sorted by label, so they are dealt out.
    places = np.arange(len(comments))
    fold_of = places * folds // len(comments) if examples[0].comment else places % folds
    splits = [
        (_rows(comments, fold_of != fold), _rows(comments, fold_of == fold))
        for fold in range(folds)
    ]
    return splits, (list(itertools.chain(*comments)), list(itertools.chain(*held_out)))


def measure(trainer: Trainer, choice: Choice, splits: Sequence[Split], seeds: int) -> Figures:
    """Each fold trains from nothing: embeddings carried from another would have seen its rows."""
    figures: Figures = {}
    for seed in range(seeds):
        folds = []
        for number, (training, test) in enumerate(splits, 1):
            run = f"{choice}, seed {seed + 1} of {seeds}, fold {number} of {len(splits)}"
            artifact = trainer.train(choice, training, seed, name=run)
            folds.append(_figures(Classifier.from_artifact(artifact), test))
        for name in folds[0]:
            defined = [fold[name] for fold in folds if not np.isnan(fold.get(name, np.nan))]
            figures.setdefault(name, []).append(float(np.mean(defined or np.nan)))
    return figures


def mean_and_spread(values: Sequence[float]) -> str:
    if np.isnan(values).any():  # such as the precision of a model that flags nothing
        return "undefined"
    spread = f" ± {np.std(values, ddof=1):.3f}" if len(values) > 1 else ""
    return f"{np.mean(values):.3f}{spread}"


def _comments(examples: Sequence[Example]) -> list[list[Example]]:
    """In the order of their first row."""
    comments: dict[str, list[Example]] = {}
    for example in examples:
        comments.setdefault(kinship(example), []).append(example)
    return list(comments.values())


def _rows(comments: Sequence[list[Example]], chosen: Sequence[bool] | np.ndarray) -> list[Example]:
    return list(itertools.chain(*itertools.compress(comments, chosen)))


def _figures(classifier: Classifier, test: Sequence[Example]) -> dict[str, float]:
    scored = Scored.of(classifier, test)
    figures = metrics.olid_macro_f1(scored.labels, scored.probabilities)
    if (known := scored.by_source().get("all")) is None:
        return figures
    found = metrics.quality(scored.is_threat[known], scored.scores[known], scored.threshold)
    threats = {
        "F1": found.f1,
        "Precision": found.precision,
        "Recall": found.recall,
        "AP": found.average_precision,
    }
    return {name: estimate.value for name, estimate in threats.items()} | figures


def _table(title: str, results: dict[Choice, Figures]) -> Table:
    rows = [[str(c), *map(mean_and_spread, figures.values())] for c, figures in results.items()]
    return Table(title, ["System", *next(iter(results.values()))], rows)
