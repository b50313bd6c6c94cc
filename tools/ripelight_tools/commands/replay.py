from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import click

from ripelight.commands._device import FOLDER, broker_option
from ripelight_tools.commands._data import ANY_FILE, DATA, data_options
from ripelight_tools.commands._options import fruit_option, temperature_option

if TYPE_CHECKING:
    from ripelight.telemetry.settings import MqttSettings


@click.command()
@click.argument("device", metavar="BUNDLE|CONFIG.toml", type=ANY_FILE)
@click.argument("data", nargs=-1, required=True, type=DATA)
@click.option("--data-dir", type=FOLDER, required=True, help="Where the device's database goes.")
@click.option("--product", metavar="NAME", help="Which of the configuration's products these fruit are.")
@broker_option
@fruit_option
@temperature_option
@data_options
def command(
    device: Path,
    data: tuple[Path, ...],
    data_dir: Path,
    product: str | None,
    broker: "MqttSettings | None",
    fruit: str | None,
    temperature: str | None,
    **options: Any,
) -> None:
    """Rehearse recorded spectra through an emulated spectrometer and the whole device.

    A configuration brings its models, lanes and specification. The file's lots, blocks, times and
    positions are kept.

    \b
    ripelight replay pear.rlm new_pears.csv --data-dir rehearsal
    ripelight replay station.toml season.csv --data-dir rehearsal
    ripelight export --data-dir rehearsal
    """
    from ripelight.daemon.running import foreground
    from ripelight.model.runtime import Model
    from ripelight_tools.readers.load import ReadOptions, read_with
    from ripelight_tools.replay import replay

    cube = None if device.suffix.lower() == ".toml" else Model.load(device).bundle.conditions.cube
    dataset, _ = read_with(data, cast(ReadOptions, options), {"fruit": fruit}, cube=cube)
    with foreground():
        raise SystemExit(replay(device, dataset, data_dir, broker, product, fruit, temperature))
