"""Trains one of the papers' linear systems: a classifier for each head, on bags of features."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.svm import LinearSVC

from flagline.model.errors import FlaglineError
from flagline.model.published import features
from flagline.model.published.options import LinearOptions
from flagline.model.scores import Head
from flagline.model.tokenizer import Tokenizer
from flagline.model.words import sentence_texts
from flagline.training.examples import Example, labels_of, texts_of
from flagline.training.job import Job
from flagline.training.published.system import System

_C_GRID = {"svm": (0.003, 0.01, 0.03, 0.1, 0.3, 1), "maxent": (0.03, 0.1, 0.3, 1, 3, 10)}
_TARGETS = [Head.INDIVIDUAL, Head.GROUP, Head.OTHER]


class Rows(NamedTuple):
    matrix: Any  # sparse, a row for each comment
    classes: NDArray[np.int64]


def bags_of(
    examples: Sequence[Example], tokenizer: Tokenizer, extract: features.Extractor
) -> list[set[str]]:
    tokens = tokenizer.tokenize(texts_of(examples))
    found = extract(sentence_texts(tokenizer.pieces, tokens.ids, tokens.spans))
    return features.of_comments(found, tokens.bounds.tolist())


def fit_linear(job: Job, options: LinearOptions) -> System:
    extract, parts = features.extractor(options), (job.training, job.validation)
    bags = [bags_of(part, job.start.tokenizer, extract) for part in parts]
    vectorizer = CountVectorizer(analyzer=sorted, min_df=options.min_count, dtype=np.float64)
    try:
        matrices = vectorizer.fit_transform(bags[0]), vectorizer.transform(bags[1])
    except ValueError:
        raise FlaglineError(
            f"no word is in {options.min_count} of the comments; add more"
        ) from None

    names = vectorizer.get_feature_names_out().tolist()
    weight, bias = np.zeros((len(names), len(Head)), np.float32), np.zeros(len(Head), np.float32)
    for heads in [*([head] for head in Head if head not in _TARGETS), _TARGETS]:
        training, validation = (
            _labelled(matrix, labels_of(part)[:, heads])
            for matrix, part in zip(matrices, parts, strict=True)
        )
        seen = np.unique(training.classes)
        bias[heads] = _constant(seen, len(heads))
        if len(seen) > 1:
            fitted = fit_classifier(training, validation, options, job.rng.getrandbits(31))
            # With two classes there is one row of coefficients: the second's, against the first.
            columns = heads if len(heads) == 1 else [heads[at] for at in seen[-len(fitted.coef_) :]]
            weight[:, columns], bias[columns] = fitted.coef_.T, fitted.intercept_
    job.silence_untaught_heads(weight.T, bias)
    return System(options, names, {"weight": weight, "bias": bias})


def fit_classifier(training: Rows, validation: Rows, options: LinearOptions, seed: int) -> Any:
    """With the C that gives the best macro-F1 on `validation`, unless `options` fix one."""
    if options.balance:
        training = _balanced(training, np.random.default_rng(seed))

    def fitted(c: float) -> Any:
        if options.classifier == "svm":
            model = LinearSVC(C=c, random_state=seed)
        else:
            model = LogisticRegression(alpha=1 / c, max_iter=300)
        # The grid's weakest regularisation may not settle, and is judged by its F1 all the same.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return model.fit(*training)

    def macro_f1(model: Any) -> float:
        said = model.predict(validation.matrix)
        return float(f1_score(validation.classes, said, average="macro"))

    if options.c or not len(validation.classes):
        return fitted(options.c or 0.1)
    return max(map(fitted, _C_GRID[options.classifier]), key=macro_f1)


def _labelled(matrix: Any, labels: NDArray[np.float32]) -> Rows:
    known = ~np.isnan(labels[:, 0])
    classes = labels[known].argmax(axis=1) if labels.shape[1] > 1 else labels[known, 0] >= 0.5
    return Rows(matrix[known], classes.astype(np.int64))


def _constant(seen: NDArray[np.int64], heads: int) -> NDArray[np.float64]:
    """Logits that rule out the classes which training never saw."""
    logits = np.where(np.isin(np.arange(max(heads, 2)), seen), 0.0, -10.0)
    return logits if heads > 1 else np.diff(logits)


def _balanced(rows: Rows, rng: np.random.Generator) -> Rows:
    """Random draws bring each class up to the size of the largest."""
    members = [np.flatnonzero(rows.classes == each) for each in np.unique(rows.classes)]
    largest = max(map(len, members))
    drawn = np.concatenate([[*each, *rng.choice(each, largest - len(each))] for each in members])
    return Rows(rows.matrix[drawn], rows.classes[drawn])
