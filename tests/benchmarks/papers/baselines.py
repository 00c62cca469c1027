"""The papers' other systems. They are compared, but `flagline train` does not offer them."""

import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.naive_bayes import MultinomialNB

from flagline.model import Classifier
from flagline.model.published.features import combined, extractor
from flagline.model.published.options import ARCHITECTURES
from flagline.training.examples import Example
from flagline.training.published.fit_linear import bags_of
from tests.benchmarks.papers import resources

NGRAMS = extractor(ARCHITECTURES["ngram-svm"])
WORDS = extractor(ARCHITECTURES["ngram-svm"].model_copy(update={"features": ("words",)}))


def on_words(seed):
    return {
        "Majority class": DummyClassifier(),
        "Naive Bayes": MultinomialNB(),
        "SGD": SGDClassifier(loss="modified_huber", alpha=1e-3, random_state=seed),
        "Random forest": RandomForestClassifier(60, random_state=seed),
        "Gradient boosting": GradientBoostingClassifier(
            learning_rate=0.3, n_estimators=200, max_features=0.1, random_state=seed
        ),
    }


def every_baseline():
    """Names, features and scikit-learn classifiers."""
    yield from ((name, WORDS, model) for name, model in on_words(0).items())
    for name, extra in (
        ("WordNet", resources.synsets),
        ("Brown clusters", resources.brown_clusters),
    ):
        model = LogisticRegression(alpha=1 / 0.3, max_iter=300)
        yield f"MaxEnt, n-grams and {name}", combined(NGRAMS, extra()), model


def fitted(extract, model, examples, classes):
    """A function from texts to each class's probability."""
    tokenizer = Classifier.load(fast=True).tokenizer
    vectorizer = CountVectorizer(analyzer=sorted, min_df=2, dtype=np.float64)
    model.fit(vectorizer.fit_transform(bags_of(examples, tokenizer, extract)), classes)
    return lambda texts: model.predict_proba(
        vectorizer.transform(bags_of(list(map(Example, texts)), tokenizer, extract))
    )
