"""Shows how training is going: a bar on a terminal, and a line for each epoch anywhere."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress

from flagline.training.fit import Report, Step


@contextmanager
def training_progress() -> Iterator[Report]:
    console = Console(stderr=True, highlight=False)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("Preparing", total=1)

        def report(step: Step) -> None:
            description = f"{step.stage}, loss {step.loss:.3f}"
            progress.update(task, description=description, completed=step.done)
            if step.validation is not None:
                console.print(f"{step.stage} {step.done:4.0%}: held-out AP {step.validation:.3f}")

        yield report
