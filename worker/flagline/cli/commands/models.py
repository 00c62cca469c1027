from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from flagline.cli.options import Config, Store

if TYPE_CHECKING:
    from flagline.model.store import ModelStore

app = typer.Typer()
models = typer.Typer(name="models", help="The model store.", no_args_is_help=True)
app.add_typer(models)

Name = Annotated[
    str, typer.Argument(metavar="MODEL", help="A version, bundled, current, or an artifact folder.")
]


def _open(store: str | None, config: Path | None) -> ModelStore:
    from flagline.cli.settings import load_settings
    from flagline.model.store import ModelStore

    return ModelStore(load_settings(config, model_store=store).model_store)


@models.command("list")
def list_models(store: Store = None, config: Config = None) -> None:
    """List the versions, oldest first. A star marks the current one."""
    from flagline.model.store import bundled_version

    opened = _open(store, config)
    current = opened.current()
    published = sorted((opened.published_at(version), version) for version in opened.versions())
    notes = {bundled_version(): "bundled"}
    notes |= {version: f"published {moment:%Y-%m-%d %H:%M %Z}" for moment, version in published}
    for version, note in notes.items():
        print("*" if version == current else " ", version, note)
    if opened.url is None:
        typer.echo("Note: no store is set; give --store or FLAGLINE_MODEL_STORE.", err=True)
    elif emptiness := opened.emptiness():
        typer.echo(f"Note: {emptiness}.", err=True)


@models.command()
def show(name: Name = "current", store: Store = None, config: Config = None) -> None:
    """Print a model's version, thresholds and card."""
    from flagline.cli.display import printable
    from flagline.model.artifact import CARD_FILE

    artifact = _open(store, config).find(name)
    print(f"Version {artifact.version} ({artifact.architecture})")
    for mode, calibration in (("default", artifact.default), ("fast", artifact.fast)):
        if calibration:
            print(f"Threshold, {mode} mode: {calibration.threshold}")
    print("\n" + printable(artifact.files.get(CARD_FILE, b"").decode(errors="replace")))


@models.command()
def current(store: Store = None, config: Config = None) -> None:
    """Print the current version alone."""
    print(_open(store, config).current())


@models.command()
def promote(name: Name, store: Store = None, config: Config = None) -> None:
    """Make a model current, publishing it first if it is a folder. Workers swap it in."""
    opened = _open(store, config)
    artifact = opened.find(name)
    if Path(name).is_dir():
        opened.publish(artifact)
    opened.promote(artifact.version)
    print(f"Model {artifact.version} is current.")


@models.command()
def rollback(store: Store = None, config: Config = None) -> None:
    """Go back to the model that was current before this one."""
    print(f"Model {_open(store, config).rollback()} is current.")
