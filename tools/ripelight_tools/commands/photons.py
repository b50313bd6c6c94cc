"""`ripelight photons`: light in layered tissue, by Monte Carlo."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ripelight.commands._device import FOLDER
from ripelight_tools.commands._data import ANY_FILE
from ripelight_tools.commands._options import cluster_option, seed_option
from ripelight_tools.training.cluster import on_cluster

MOST_PHOTONS = 10**10


def _count(context: click.Context, parameter: click.Parameter, value: float) -> int:
    if not (1 <= value <= MOST_PHOTONS and value.is_integer()):
        raise click.BadParameter(f"give a whole number from 1 to {MOST_PHOTONS:.0e}, not {value:g}")
    return int(value)


def photons_option(default: int, text: str) -> Callable[[Any], Any]:
    # Read as a float, since people write a million as 1e6.
    return click.option("--photons", type=float, metavar="K", default=default, callback=_count, help=text)


jobs_option = click.option("--jobs", type=click.IntRange(1, 1024), help="Cores to use. Default: all.")


@click.group()
def command() -> None:
    """Simulate light in layered tissue, such as an apple's skin and flesh."""


@command.command()
@click.option(
    "--layer",
    "layers",
    metavar="N,MUA,MUS,G,MM",
    multiple=True,
    required=True,
    help="Refractive index, absorption and scattering per mm, anisotropy, thickness (inf: a half-space). "
    "Repeat it for each layer, from the top.",
)
@photons_option(1_000_000, "Photons to launch.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--profile", type=ANY_FILE, help="Write reflectance by radius to this CSV.")
@click.option("--ring-mm", type=float, default=0.025, help="The profile's resolution.")
@seed_option
@jobs_option
def run(
    layers: tuple[str, ...],
    photons: int,
    as_json: bool,
    profile: Path | None,
    ring_mm: float,
    seed: int,
    jobs: int | None,
) -> None:
    """Shine a thin beam on a stack of layers, and say where the light goes.

    \b
    ripelight photons run --layer 1.38,2,100,0.9,0.03 --layer 1.38,0.5,20,0.9,inf --photons 1e6 --json
    """
    import json
    from contextlib import nullcontext

    from tqdm import tqdm

    from ripelight.files import replacing
    from ripelight_tools.photons.layers import Layer, check

    stack = [Layer.parse(text) for text in layers]
    check(stack)  # before the slow import

    from ripelight_tools.photons import results
    from ripelight_tools.photons.transport import simulate

    bar = tqdm(total=photons, unit="photon", unit_scale=True, delay=1, disable=None)
    with bar, replacing(profile) if profile else nullcontext() as scratch:
        light = simulate(stack, photons, (seed,), ring_mm=ring_mm, jobs=jobs or -1, progress=bar.update)
        if scratch:
            results.write_profile(scratch, light, ring_mm)
    if as_json:
        click.echo(json.dumps(results.summary(light) | {"photons": photons, "seed": seed}, indent=2))
    else:
        click.echo(results.text(light))


@command.command()
@click.option("--out", type=FOLDER, default="photon-grid", help="The folder to fill.")
@photons_option(1_000_000, "Photons a case.")
@click.option(
    "--pixels", type=click.IntRange(2, 280), default=200, help="A picture's side, in 0.1 mm pixels."
)
@seed_option
@jobs_option
@cluster_option
def grid(out: Path, photons: int, pixels: int, seed: int, jobs: int | None, cluster: str | None) -> None:
    """Picture 2,500 simulated apples under a point and an area source. Run it again to resume.

    \b
    ripelight photons grid --out photon-grid
    """
    from ripelight_tools.photons.grid import grid_profiles, write_grid

    with on_cluster(cluster):
        profiles = grid_profiles(out, photons, seed, jobs or -1)
    write_grid(out, profiles, pixels)
    click.echo(f"{len(profiles)} simulated cases in {out}: cases.csv, point.npy, area.npy", err=True)


@command.command()
@click.option("--out", type=FOLDER, default="apples", help="A new folder.")
@click.option("--count", type=click.IntRange(1, 10_000), default=118, help="How many apples.")
@photons_option(40_000, "Photons in each of an apple's two runs.")
@seed_option
@jobs_option
def apples(out: Path, count: int, photons: int, seed: int, jobs: int | None) -> None:
    """Write cubes of simulated apples and their sheets, to try the apple recipe on.

    \b
    ripelight photons apples --out apples
    """
    from ripelight_tools.apple.simulated import write_apples

    write_apples(out, count, photons, seed, jobs or -1)
    click.echo(f"{count} simulated apples in {out}: area/, point/, lab.csv, optics.csv", err=True)


@command.command()
@click.option("--out", required=True, type=ANY_FILE, help="The networks, N.npz.")
@click.option(
    "--grid",
    "folder",
    type=FOLDER,
    default="photon-grid",
    help="Where photon runs are kept. Those of `photons grid` are used, and missing ones are made.",
)
@photons_option(1_000_000, "Photons a case.")
@click.option(
    "--steps", type=click.IntRange(1, 10**7), default=20_000, help="Batches to train each network on."
)
@seed_option
@jobs_option
def pretrain(out: Path, folder: Path, photons: int, steps: int, seed: int, jobs: int | None) -> None:
    """Train the apple networks on the grid, and test them on a second grid. Ripelight ships with a pair.

    \b
    ripelight photons pretrain --grid photon-grid --out apple_networks.npz
    """
    from ripelight.files import check_writable
    from ripelight_tools.apple.camera import LIGHTINGS
    from ripelight_tools.apple.pretraining import accuracy_table, pretrain
    from ripelight_tools.apple.weights import save_weights
    from ripelight_tools.photons.grid import grid_profiles

    check_writable(out)
    first, second = (grid_profiles(folder, photons, each, jobs or -1) for each in (seed, seed + 1))
    trained = {lighting: pretrain(first, second, lighting, steps, seed) for lighting in LIGHTINGS}
    save_weights(out, {lighting: each.weights for lighting, each in trained.items()})
    click.echo(accuracy_table(trained))
