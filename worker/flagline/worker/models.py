"""Loading the model that the settings name."""

from flagline.model import Classifier
from flagline.model.store import ModelStore
from flagline.worker.cpus import usable_cpus
from flagline.worker.settings import WorkerSettings

# Threads share only a batch's looks: past a few, more processes are the way to use more cores.
MAX_DEFAULT_THREADS = 4
# One of them is suspicious, so that both networks run.
WARM_UP = ["Thanks, that helped. See you on Friday!", "I am going to kill you."]


def load_warm(settings: WorkerSettings, version: str | None = None) -> Classifier:
    """That version of the store; by default, the artifact in `model` or the store's current one."""
    share = max(1, min(MAX_DEFAULT_THREADS, usable_cpus() // settings.processes))
    fast, device, threads = settings.fast, settings.device, settings.threads or share
    if settings.model and not version:
        classifier = Classifier.load(settings.model, fast=fast, device=device, threads=threads)
    else:
        store = ModelStore(settings.model_store)
        classifier = store.load(
            version or store.current(), fast=fast, device=device, threads=threads
        )
    classifier.score_batch(WARM_UP)
    return classifier
