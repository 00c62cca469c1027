from pathlib import Path
from typing import Annotated

import typer

from flagline.cli.options import Config, Fast, Model, TextColumn
from flagline.model.errors import FlaglineError

app = typer.Typer()


@app.command()
def threshold(
    data: Annotated[
        Path, typer.Option(metavar="FILE", help="A random sample of traffic; labels are optional.")
    ],
    comments_per_day: Annotated[int, typer.Option(min=1)],
    reviews_per_day: Annotated[int, typer.Option(min=1)],
    plot: Annotated[Path, typer.Option(metavar="FILE")] = Path("threshold.png"),
    model: Model = None,
    fast: Fast = None,
    text_column: TextColumn = None,
    config: Config = None,
) -> None:
    """Find the threshold whose flags fit a team's day."""
    from flagline.cli.display import print_table
    from flagline.cli.scanning import mapped_columns
    from flagline.cli.settings import load_settings
    from flagline.training.evaluation import capacity
    from flagline.training.evaluation.scored import Scored
    from flagline.training.reading.labelled import read_comments
    from flagline.worker.models import load_warm

    settings = load_settings(config, model=model, fast=fast, text_field=text_column)
    comments = read_comments(data, mapped_columns(settings))
    classifier = load_warm(settings)
    scored = Scored.of(classifier, comments, settings.threshold)
    fitting = capacity.fitting_threshold(scored, comments_per_day, reviews_per_day)
    choices = {"Now": scored.threshold, "Fits the team": fitting}
    print_table(*capacity.options_table(classifier, scored, comments_per_day, choices))

    wanted = capacity.STEADY_FLAGS * comments_per_day // reviews_per_day
    if len(comments) < wanted:
        print(f"This is rough: a steady answer needs a sample of {wanted:,} comments or more.")
    if fitting > scored.threshold:
        print("A higher threshold drops threats for good. The queue already puts the worst first.")
    if scored.scores.max() >= fitting:
        print(f"Set FLAGLINE_THRESHOLD={fitting:.6f}")
    else:
        print("Do not set this threshold: it flags nothing in the sample.")
    try:
        capacity.plot(scored, comments_per_day, fitting, plot)
    except (OSError, ValueError) as error:
        raise FlaglineError(f"cannot write {plot}: {error}") from None
    print(f"Wrote {plot}")
