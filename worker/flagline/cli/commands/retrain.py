from datetime import timedelta
from pathlib import Path
from typing import Annotated

import typer

from flagline.cli.moments import parse_duration
from flagline.cli.options import Config, Store, TextColumn
from flagline.model.errors import FlaglineError, require_extra

app = typer.Typer()


@app.command()
def retrain(
    data: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Labelled rows; repeatable.")
    ] = None,
    store: Store = None,
    every: Annotated[
        timedelta | None,
        typer.Option(parser=parse_duration, metavar="6h", help="Repeat, with this long between."),
    ] = None,
    promote: Annotated[bool, typer.Option(help="Or only publish, for a person to choose.")] = True,
    metrics_port: Annotated[int | None, typer.Option(help="Serve metrics on this port.")] = None,
    metrics_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write metrics here after each round.")
    ] = None,
    seed: int = 0,
    text_column: TextColumn = None,
    config: Config = None,
) -> None:
    """Fine-tune the current model on decisions, and promote it if it passes the gate.

    Decisions come from each --data file, and from the console where FLAGLINE_DATABASE_URL is set
    or no file is given. The exit status is 1 if the gate rejects the candidate.
    """
    require_extra("train", "torch", "transformers")
    from flagline.cli.settings import load_settings

    settings = load_settings(config, model_store=store)
    if not settings.model_store:
        raise FlaglineError("name the model store with --store or FLAGLINE_MODEL_STORE")

    from flagline.cli.rounds import Rounds

    rounds = Rounds(settings, data or [], text_column, promote, seed, metrics_file)
    if metrics_port is not None:
        rounds.serve_metrics(metrics_port)
    if every:
        rounds.repeat(every)
    raise typer.Exit(1 if rounds.run_one().result == "rejected" else 0)
