from pathlib import Path
from typing import TYPE_CHECKING

import click

from ripelight_tools.commands._data import FILE
from ripelight_tools.commands._fleet import broker_options, listen_option

if TYPE_CHECKING:
    from ripelight.telemetry.settings import BrokerSettings


@click.command()
@click.argument("bundle", type=FILE)
@click.option("--device", metavar="NAME", help="Send it to this device.")
@click.option("--group", metavar="NAME", help="Send it to every device that lists this in mqtt.groups.")
@click.option("--product", metavar="NAME", default="", help="Whose model it is, on a device with several.")
@click.option("--sign-with", required=True, type=FILE, help="The key from `ripelight keygen`.")
@click.option("--rollback", is_flag=True, help="Withdraw BUNDLE: devices go back to the model before it.")
@click.option(
    "--wait", type=click.FloatRange(0), default=60, help="Seconds to wait for the devices' answers."
)
@click.option(
    "--counter", type=click.IntRange(1, 2**53), help="The order's number.  [default: the time in ms]"
)
@click.option("--db", help="A collector's database, to know a group's members if the broker does not tell.")
@listen_option
@broker_options()
def command(
    bundle: Path,
    device: str | None,
    group: str | None,
    product: str,
    sign_with: Path,
    rollback: bool,
    wait: float,
    counter: int | None,
    db: str | None,
    listen: float,
    broker: "BrokerSettings",
) -> None:
    """Send a signed bundle to a device or a group.

    Exits with 0 when every addressee has taken it, 1 if one refuses, and 3 if one has yet to answer.

    Example: ripelight deploy sugar.rlm --group shed-2 --sign-with deploy.key --broker mqtt://127.0.0.1:1883
    """
    import re
    import time

    from ripelight.telemetry.connection import Connection
    from ripelight.telemetry.orders import group_address
    from ripelight.telemetry.settings import NAME_PATTERN
    from ripelight_tools.fleet import deploy
    from ripelight_tools.fleet.database import opened
    from ripelight_tools.fleet.overview import StatusFeed, from_database
    from ripelight_tools.fleet.signing import load_key

    name = device or group
    if not name or (device and group):
        raise click.UsageError("give either --device or --group")
    if not re.match(NAME_PATTERN, name):
        raise click.UsageError(f"{name!r} is no name: it may hold only letters, digits and the signs _ . -")
    key, to = load_key(sign_with), device or group_address(name)
    with Connection(broker) as link:
        counter = counter or time.time_ns() // 10**6
        order, chunks = deploy.prepare(
            bundle, to, counter, withdraw=rollback, product=product, size=deploy.chunk_size(link)
        )
        feed = StatusFeed(link, broker.prefix)
        if db:
            with opened(db) as collected:
                feed.add(from_database(collected, time.time()))
        if unseen := not (feed.complete or db):
            click.echo(f"Waiting up to {listen:g} s for reports, as the broker handed over none.", err=True)
            feed.gather(listen, device)
        deploy.check_known(feed, name, group=not device)
        deploy.check_product(feed, order)
        deploy.send(link, broker.prefix, order, chunks, key)
        if link.retains and not feed.complete:
            deploy.add_to_list(link, broker.prefix, order)
        click.echo(f"Order {counter} for {order.target} ({order.bundle}) is on the broker.", err=True)
        pusher = None if feed.complete and link.retains else deploy.Pusher(link, broker.prefix, order, chunks)
        outcomes = deploy.await_outcomes(feed, order, wait, pusher, kept=link.retains)
    for addressee, outcome in outcomes.items():
        click.echo(f"{addressee}: {outcome.text}")
    kinds = {outcome.kind for outcome in outcomes.values()}
    if group and unseen:
        click.echo("This broker does not tell whether other members are offline. Give --db to know.")
        kinds.add("later")
    if kinds != {"done"}:
        raise SystemExit(1 if "failed" in kinds else 3)
