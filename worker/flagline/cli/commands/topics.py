from typing import Annotated

import typer

from flagline.cli.options import Config

app = typer.Typer()
topics = typer.Typer(name="topics", help="Set up Kafka topics.", no_args_is_help=True)
app.add_typer(topics)


@topics.command()
def create(
    config: Config = None,
    partitions: Annotated[
        int, typer.Option(min=1, help="Of each new topic: the most processes that can share it.")
    ] = 6,
    replication_factor: Annotated[
        int | None, typer.Option(min=1, help="By default, the broker's own.")
    ] = None,
) -> None:
    """Create the configured topics that are missing."""
    from flagline.cli.logs import configure_logs
    from flagline.cli.settings import load_settings
    from flagline.worker.kafka.clients import explained
    from flagline.worker.kafka.topics import create_missing

    settings = load_settings(config)
    configure_logs(settings)
    with explained(settings):
        created = create_missing(settings, settings.topics, partitions, replication_factor)
    for name in settings.topics:
        print(f"{name}: {'created' if name in created else 'already there, left as it is'}")
