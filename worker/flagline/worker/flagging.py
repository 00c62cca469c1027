"""Which comments go to the review topic, and as what."""

from collections.abc import Callable, Iterator
from hashlib import sha256
from typing import Literal

from xxhash import xxh3_64_intdigest

from flagline.model import Classifier
from flagline.worker.details import details
from flagline.worker.events import Decoded
from flagline.worker.flags import Flag, Source, Span
from flagline.worker.grouping import group_key
from flagline.worker.screen import Screened
from flagline.worker.settings import ScreenSettings

type FlagReason = Literal["threat", "offensive", "sample", "edit"]

# Within a band, the score adds 0 to 999.
PRIORITY_BANDS = {"direct": 3000, "incite": 2000, "offensive": 1000, "sample": 0, "edit": 0}


def flag_id(comment_id: str, text: str) -> str:
    return sha256(f"{len(comment_id)}:{comment_id}{text}".encode()).hexdigest()[:32]


def make_flags(
    decoded: Decoded,
    screened: Screened,
    classifier: Classifier,
    settings: ScreenSettings,
    source_of: Callable[[int], Source],
) -> Iterator[tuple[int, Flag]]:
    """Each flag, with the row of the batch that it came from."""
    reasons = _reasons(decoded, screened, settings.sample_share)
    verdicts = screened.verdicts(list(reasons), [decoded.events[at]["id"] for at in reasons])
    for (at, reason), verdict in zip(reasons.items(), verdicts, strict=True):
        result, text, row = screened.scores[at], decoded.texts[at], decoded.rows[at]
        band = result.kind if reason == "threat" else reason
        score = result.offensive if reason == "offensive" else result.threat
        aimed = reason == "threat" or (reason == "offensive" and result.targeted >= 0.5)
        own_id = flag_id(verdict["comment_id"], text)
        withheld = reason == "edit" and not settings.send_clean_edit_text
        flag = Flag(
            **details(decoded.events[at]),
            comment_id=verdict["comment_id"],
            flagged=verdict["flagged"],
            scores=verdict["scores"],
            sentences=[Span(**sentence) for sentence in verdict["sentences"]],
            type="edited" if at in decoded.edits else "created",
            flag_id=own_id,
            text="" if withheld else text,
            reason=reason,
            kind=result.kind if reason == "threat" else None,
            target=result.target if aimed else None,
            priority=PRIORITY_BANDS[band] + int(999 * score),
            group_key=own_id if reason == "edit" else group_key(text, band, classifier.plain_words),
            model_version=classifier.version,
            source=source_of(row),
        )
        yield row, flag


def _reasons(decoded: Decoded, screened: Screened, sample_share: float) -> dict[int, FlagReason]:
    reasons: dict[int, FlagReason] = {}
    if sample_share:
        # By id, so that a replay picks the same comments.
        cut = sample_share * 2**64
        hashes = (xxh3_64_intdigest(str(event["id"]).encode()) for event in decoded.events)
        reasons |= {at: "sample" for at, hashed in enumerate(hashes) if hashed < cut}
    for at in decoded.edits:
        reasons[at] = "edit"
    for at in screened.flagged_rows():
        reasons[at] = "threat" if screened.is_threat[at] else "offensive"
    return reasons
