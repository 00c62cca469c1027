"""A candidate model that scores a share of live traffic, and is heard only in metrics."""

import queue
import threading
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import structlog
from numpy.typing import NDArray

from flagline.worker import metrics
from flagline.worker.models import load_warm
from flagline.worker.screen import screen
from flagline.worker.settings import WorkerSettings

log = structlog.get_logger()

type _Sample = tuple[list[str], list[str | None] | None, NDArray[np.bool_]]
FLAGGED_BY = ("neither", "live", "shadow", "both")


class Shadow:
    """It has a thread of its own. When it falls behind or fails, it misses comments: no more."""

    def __init__(self, settings: WorkerSettings) -> None:
        self._settings = settings
        self._samples: queue.Queue[_Sample] = queue.Queue(maxsize=16)
        self._random = np.random.default_rng()
        threading.Thread(target=self._run, name="shadow", daemon=True).start()

    def offer(
        self,
        texts: Sequence[str],
        communities: Sequence[str | None] | None,
        flagged: NDArray[np.bool_],
    ) -> None:
        chosen = self._random.random(len(texts)) < self._settings.shadow_share
        if rows := np.flatnonzero(chosen).tolist():
            their_communities = [communities[row] for row in rows] if communities else None
            with suppress(queue.Full):
                self._samples.put_nowait(
                    ([texts[row] for row in rows], their_communities, flagged[rows])
                )

    def _run(self) -> None:
        try:
            self._compare()
        except Exception as error:  # noqa: BLE001 - a candidate must never stop the live model
            metrics.MODEL_FAILURES.labels("shadow").inc()
            log.error("shadow_stopped", error=str(error))

    def _compare(self) -> None:
        candidate = load_warm(self._settings, self._settings.shadow_version)
        log.info("shadow_loaded", model_version=candidate.version)
        while True:
            texts, communities, live = self._samples.get()
            shadow = screen(candidate, texts, self._settings, communities).flagged
            counts = np.bincount(live + 2 * shadow, minlength=len(FLAGGED_BY)).tolist()
            for flagged_by, count in zip(FLAGGED_BY, counts, strict=True):
                metrics.SHADOW_COMMENTS.labels(candidate.version, flagged_by).inc(count)
