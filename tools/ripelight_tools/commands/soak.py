from pathlib import Path

import click

from ripelight.commands._device import FOLDER


@click.command()
@click.option("--kills", type=click.IntRange(1, 100_000), default=200, help="How often to kill it.")
@click.option("--folder", type=FOLDER, help="Work in a new folder inside this one: on the disk to be tested.")
@click.option("--seed", type=int, default=0, help="The same seed, the same result.")
def command(kills: int, folder: Path | None, seed: int) -> None:
    """Kill an emulated device at random while its broker comes and goes, and check that nothing is lost.

    It needs Mosquitto, and starts one of its own.

    \b
    ripelight soak --kills 200
    """
    from tempfile import TemporaryDirectory

    from tqdm import trange

    from ripelight_tools.fleet.soak import soak

    with TemporaryDirectory(prefix="ripelight-soak-", dir=folder) as scratch:
        outcome = soak(Path(scratch), trange(kills, unit="kill", disable=None, leave=False), seed)
    click.echo(
        f"{kills} kills and {outcome.restarts} broker outages; {outcome.stored} readings stored, "
        f"{outcome.repeats} delivered more than once."
    )
    if outcome.faults:
        raise click.ClickException("; ".join(outcome.faults))
    click.echo("The database is sound, and the subscriber has every stored id and no other.")
