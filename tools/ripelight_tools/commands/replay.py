from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import click

from ripelight.commands._device import FOLDER, broker_option
from ripelight_tools.commands._bundles import bundle_argument
from ripelight_tools.commands._data import DATA, data_options
from ripelight_tools.commands._options import fruit_option, temperature_option

if TYPE_CHECKING:
    from ripelight.telemetry.settings import MqttSettings


@click.command()
@bundle_argument
@click.argument("data", nargs=-1, required=True, type=DATA)
@click.option("--data-dir", type=FOLDER, required=True, help="Where the device's database goes.")
@broker_option
@fruit_option
@temperature_option
@data_options
def command(
    bundle: Path,
    data: tuple[Path, ...],
    data_dir: Path,
    broker: "MqttSettings | None",
    fruit: str | None,
    temperature: str | None,
    **options: Any,
) -> None:
    """Rehearse recorded spectra through an emulated spectrometer and the whole device.

    \b
    ripelight replay pear.rlm new_pears.csv --data-dir rehearsal
    ripelight export --data-dir rehearsal
    """
    from ripelight.daemon.running import foreground
    from ripelight.model.runtime import Model
    from ripelight_tools.readers.load import ReadOptions, read_with
    from ripelight_tools.replay import replay

    model = Model.load(bundle)
    cube = model.bundle.conditions.cube
    dataset, _ = read_with(data, cast(ReadOptions, options), {"fruit": fruit}, cube=cube)
    with foreground():
        raise SystemExit(replay(bundle, model, dataset, data_dir, broker, fruit, temperature))
