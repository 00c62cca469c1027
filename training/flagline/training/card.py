"""The model card that an artifact carries: its data and terms, figures and limits."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from flagline.model.artifact import CARD_FILE, Artifact
from flagline.model.classifier import Classifier
from flagline.training.architectures import Choice
from flagline.training.evaluation.scored import Scored
from flagline.training.evaluation.tables import as_markdown, data_tables, probe_tables
from flagline.training.examples import Example, texts_of
from flagline.training.pretrained import BASE_MODEL

_PURPOSE = """\
# A flagline model

It scores whether a comment's author, in their own voice, threatens, urges, wishes or cheers
physical violence or death for real people. It orders a queue for moderators, and should not
remove comments or punish authors by itself. This card is generated with the artifact.
"""
_LIMITS = """\
## Limits

- English only. Other languages mostly score as harmless, threats included.
- It reads one comment, a few sentences at a time. It misses threats that rest on the thread, an
  image, a link, or a community's own slang, and it is weakest on veiled ones.
- It can flag quotations, fiction, game talk and banter that read like threats.
- It can find offence in a harmless mention of an identity that abuse often names.
- It undoes the disguises that were measured, not every one that a person could invent.
- Scores are calibrated on the data above. Where threats are rarer, fewer flags will hold.
"""


def own_data(choice: Choice, rows: int, embeddings: Path | None) -> str:
    vectors = f"`{embeddings.name}`" if embeddings else f"`{BASE_MODEL}` (MIT licence)"
    return (
        f"A `{choice}`, trained on {rows:,} rows given to `flagline train`, whose terms apply to "
        f"it. Any pretrained word vectors in it came from {vectors}.\n"
    )


def with_card(
    artifact: Artifact,
    data: str,
    held_out: Mapping[str, Sequence[Example]],
    everyday: Sequence[Example] = (),
) -> Artifact:
    """`data` is the Markdown that credits the training data. Each of `held_out` is measured."""
    sections = [_PURPOSE, f"## Data\n\n{data}"]
    for fast in (False, True) if artifact.default else (True,):
        mode = ": the CNN alone (`--fast`)" if fast else ": default"
        sections.append(f"## Figures{mode if artifact.default else ''}\n")
        sections += _figures(Classifier.from_artifact(artifact, fast=fast), held_out, everyday)
    text = "\n".join([*sections, _LIMITS])
    return replace(artifact, files={**artifact.files, CARD_FILE: text.encode()})


def _figures(
    classifier: Classifier, held_out: Mapping[str, Sequence[Example]], everyday: Sequence[Example]
) -> list[str]:
    sections, ordinary = [], None
    if everyday:
        scores = classifier.score_batch(texts_of(everyday))
        ordinary = scores.threat
        sections.append(
            f"It flags {np.mean(scores.flagged):.2%} of {len(everyday):,} everyday comments that "
            "were used neither to train it nor to set its threshold.\n"
        )
    for name, examples in held_out.items():
        tables = data_tables(Scored.of(classifier, examples), ordinary)
        sections += [f"### {name}\n", *map(as_markdown, tables)]
    return [*sections, "### Model-written checks\n", *map(as_markdown, probe_tables(classifier))]


def of_fine_tuned(parent: Artifact, origin: str, figures: str) -> bytes:
    """The parent's data and terms still apply, so its credits carry over."""
    from_data_on = parent.files.get(CARD_FILE, b"").decode().partition("## Data\n\n")[2]
    inherited = from_data_on.partition("\n## ")[0]
    data = f"{inherited}\n{origin}\n".lstrip()
    return "\n".join([_PURPOSE, f"## Data\n\n{data}", f"## Figures\n\n{figures}", _LIMITS]).encode()
