from typing import TYPE_CHECKING

import click

from ripelight_tools.commands._fleet import broker_options, db_option, listen_option

if TYPE_CHECKING:
    from ripelight.telemetry.settings import BrokerSettings


@click.command()
@db_option
@click.option("--csv", "as_csv", is_flag=True, help="CSV instead of a table.")
@listen_option
@broker_options(required=False)
def command(db: str, as_csv: bool, listen: float, broker: "BrokerSettings | None") -> None:
    """Show who is online, with which models, backlog and alarms.

    It reads the collector's database or, with --broker, asks the broker.

    Example: ripelight fleet --db fleet.db
    """
    import time

    from ripelight.csv_output import write_csv
    from ripelight.telemetry.connection import Connection
    from ripelight_tools.fleet import overview
    from ripelight_tools.fleet.database import opened

    if broker:
        with Connection(broker) as link:
            feed = overview.StatusFeed(link, broker.prefix)
            if not feed.complete:
                click.echo(
                    "The broker handed over no kept report, so this lists only devices that report within "
                    f"{listen:g} s. A collector's database, without --broker, knows the others too.",
                    err=True,
                )
                feed.gather(listen)
            rows = feed.rows(time.time())
    else:
        with opened(db) as collected:
            rows = overview.from_database(collected, time.time())
            if aside := collected.rows("SELECT count(*) FROM set_aside")[0][0]:
                click.echo(f"{aside} malformed messages are in the table set_aside.", err=True)
    if as_csv:
        write_csv(None, [overview.HEADER, *(row.cells() for row in rows)])
    else:
        click.echo(overview.table(rows))
