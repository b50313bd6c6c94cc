import logging
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ripelight.commands._device import FOLDER, broker_option

if TYPE_CHECKING:
    from ripelight.store.records import StoredReading
    from ripelight.telemetry.settings import MqttSettings

log = logging.getLogger(__name__)


@click.command()
@click.option(
    "--profile", type=click.Choice(["station", "probe", "bench"]), default="station", help="Which device."
)
@click.option(
    "--count", type=click.IntRange(1, 10**7), help="Scan so many fruit at once, deliver them and exit."
)
@click.option("--data-dir", type=FOLDER, default="demo-data", help="Where the database goes.")
@broker_option
@click.option("--listen", metavar="ADDRESS", default="127.0.0.1", help="0.0.0.0 opens the screen to a phone.")
@click.option("--port", type=click.IntRange(1, 65535), help="The screen's port. Default: 8330.")
def command(
    profile: str,
    count: int | None,
    data_dir: Path,
    broker: "MqttSettings | None",
    listen: str,
    port: int | None,
) -> None:
    """Grade simulated fruit on an emulated device.

    Without --broker it starts a private Mosquitto, if that is installed.

    \b
    ripelight demo
    ripelight demo --profile probe --count 20
    """
    import sys
    from tempfile import TemporaryDirectory

    from msgspec.structs import replace

    from ripelight.clock import Clock, VirtualClock
    from ripelight.daemon.demo import demo_config, with_products
    from ripelight.daemon.running import deliver, foreground, refuse_real_data, serve
    from ripelight.daemon.wiring import Daemon
    from ripelight.daemon.world import World
    from ripelight.screen.settings import ScreenSettings
    from ripelight.telemetry.mosquitto import Mosquitto, find_mosquitto
    from ripelight.telemetry.settings import MqttSettings

    try:
        screen = ScreenSettings(listen=listen, port=port)
    except ValueError as error:
        raise click.UsageError(f"--{error}") from error
    refuse_real_data(data_dir)
    with foreground(), ExitStack() as parts:
        log.info("The instrument is emulated and the fruit are simulated: no reading here is a measurement.")
        if not broker and find_mosquitto():
            folder = Path(parts.enter_context(TemporaryDirectory()))
            mosquitto = parts.enter_context(Mosquitto(folder))
            broker = MqttSettings(broker=mosquitto.url)
            log.info("Started Mosquitto. Listen with: mosquitto_sub -p %d -t 'ripelight/#'", mosquitto.port)
        elif not broker and not count:
            log.info("Mosquitto is not installed, so readings wait in the outbox.")
        config = with_products(demo_config(profile, data_dir, broker, hands_free=bool(count)))
        config = replace(config, screen=screen)
        clock = VirtualClock() if count else Clock()
        if config.cubes:
            config.cubes.folder.mkdir(parents=True, exist_ok=True)
        world = World(config, clock, count=count) if config.emulator else None
        daemon = parts.enter_context(Daemon(config, clock, world))
        if config.cubes:
            from ripelight.emulator.camera import keep_saving

            daemon.device.status.emulated = True
            camera = keep_saving(
                config.cubes.folder, daemon.device.status, daemon.store.health().fruit, count
            )
            parts.callback(clock.repeat(camera, "camera"))
        if count or not sys.stdout.isatty():  # on a terminal the screen's link must stay in view
            daemon.store.listeners.append(_show)
        status = serve(daemon, count)
        if count and not deliver(daemon):
            status = 1
    raise SystemExit(status)


def _show(readings: "list[StoredReading]") -> None:
    lines = []
    for reading in readings:
        value = reading.value
        if isinstance(value, float):
            value = f"{value:.1f} {reading.unit}".strip() + f" ({reading.low:.1f} to {reading.high:.1f})"
        facts = f"{reading.fruit:<6} {reading.lane:<8} {reading.target:<12} {reading.status:<10}"
        lines.append(f"{facts} {value or ''} {reading.code and f'[{reading.code}]'}".rstrip())
    with suppress(BrokenPipeError):  # as under `head`
        click.echo("\n".join(lines))
