"""Simulated apples: cubes under a lit spot, with their laboratory values and optical properties.

The light transport is real physics. How sugar and firmness set the optical properties is invented, and the
sugar band is far stronger than in real fruit, so these apples test the software and say nothing of orchards.
"""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from tqdm import tqdm

from ripelight.csv_output import write_csv
from ripelight.cubes.envi import write_cube
from ripelight.errors import InputError
from ripelight.spectra.arrays import Floats
from ripelight_tools.apple.camera import FRAME, LIGHTINGS, SCENE, Camera, scenes
from ripelight_tools.photons.grid import apple_profiles

WAVELENGTHS = np.arange(450.0, 901.0, 15.0)
DARK_COUNTS = 200
WHITE_COUNTS = 14_000 * np.exp(-0.5 * ((WAVELENGTHS - 720) / 200) ** 2)  # halogen light on silicon
_STREAM = 1_000  # keeps these photons apart from the grid's, whatever the seeds


@dataclass(frozen=True)
class Apple:
    brix: float
    firmness: float  # kg/cm2
    skin_mm: float
    mua: Floats  # (bands, 2): skin and flesh, per mm
    mus: Floats


def _band(centre: float, width: float) -> Floats:
    return np.exp(-0.5 * ((WAVELENGTHS - centre) / width) ** 2)


def grow(generator: np.random.Generator) -> Apple:
    def about(value: float, spread: float) -> float:
        return float(value * np.exp(generator.normal(0, spread)))

    ripeness = generator.normal()
    brix = float(np.clip(13.2 + ripeness + generator.normal(0, 1.7), 8.4, 18.2))
    firmness = float(np.clip(6.1 - 0.75 * ripeness + generator.normal(0, 1.3), 3.1, 10.5))
    chlorophyll = about(np.exp(-0.5 * ripeness), 0.3) * _band(675, 20)
    blue = np.exp((450 - WAVELENGTHS) / 50)
    skin = about(0.5, 0.1) + about(2, 0.3) * blue + about(2, 0.4) * _band(540, 45) + 1.2 * chlorophyll
    flesh = about(0.035, 0.15) + about(3, 0.3) * blue + 0.5 * chlorophyll + 0.01 * _band(760, 20)
    flesh += about(0.004, 0.04) * brix * _band(880, 30)
    scattering = np.array([about(80, 0.45), about(13 * np.exp(0.28 * (firmness - 6.1)), 0.15)])
    slope = (WAVELENGTHS[:, None] / 700) ** -generator.uniform(0.1, 0.4)
    return Apple(
        brix, firmness, generator.uniform(0.01, 0.05), np.column_stack([skin, flesh]), scattering * slope
    )


def profiles_of(apple: Apple, photons: int, seed: tuple[int, ...]) -> Floats:
    """Each band's radial profile. Scattering changes little, so runs at its two extremes are interpolated."""
    first, last = (
        apple_profiles(
            apple.mus[end, 0], apple.mus[end, 1], apple.skin_mm, apple.mua, photons, (*seed, number)
        )
        for number, end in enumerate((0, -1))
    )
    flesh = np.log(apple.mus[:, 1:])
    share = (flesh - flesh[0]) / (flesh[-1] - flesh[0])
    blended: Floats = first + share * (last - first)
    return blended


def _save(header: Path, counts: Floats) -> None:
    pixels = np.rint(counts + DARK_COUNTS).clip(0, 2**14 - 1).astype(np.uint16)
    write_cube(header, pixels, WAVELENGTHS, {"simulated": "true"})


def _photograph(folder: Path, name: str, photons: int, seed: tuple[int, ...]) -> Apple:
    generator = np.random.default_rng(seed)
    apple = grow(generator)
    profiles = profiles_of(apple, photons, seed)
    # One camera, whose focus and lamp drift. Its stray light and the skin's mottle are new to the network.
    camera = replace(Camera.random(generator), electrons=10_000, read_noise=3e-4)
    mottle = generator.normal(1, 0.04, (SCENE // 3, SCENE // 3)).repeat(3, axis=0).repeat(3, axis=1)
    for lighting in LIGHTINGS:
        pictures = scenes(profiles, lighting) * mottle
        pictures += 0.01 * pictures.mean(axis=(1, 2), keepdims=True)
        frames = camera.photograph(pictures, generator)
        _save(folder / lighting / f"{name}.hdr", frames.transpose(1, 2, 0) * WHITE_COUNTS)
    return apple


def write_apples(folder: Path, count: int, photons: int, seed: int, jobs: int) -> None:
    """Cubes in area/ and point/, each with a white and a dark; lab.csv; and optics.csv."""
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder}: the folder is not empty; give a new one, so that nothing is overwritten")
    for lighting in LIGHTINGS:
        (folder / lighting).mkdir(parents=True)
        for name, counts in (("white", WHITE_COUNTS), ("dark", 0 * WHITE_COUNTS)):
            _save(folder / lighting / f"{name}.hdr", np.tile(counts, (1, FRAME, 1)))
    names = [f"apple_{number + 1:03}" for number in range(count)]
    growing = Parallel(jobs, prefer="threads", return_as="generator")(
        delayed(_photograph)(folder, name, photons, (seed, _STREAM, number))
        for number, name in enumerate(names)
    )
    apples = dict(zip(names, tqdm(growing, "Simulating", count, unit="apple", disable=None), strict=True))
    lab = [(name, round(apple.brix, 2), round(apple.firmness, 2)) for name, apple in apples.items()]
    write_csv(folder / "lab.csv", [("fruit", "brix", "firmness"), *lab])
    optics = [
        (name, nm, round(mua, 4), round(mus, 2))
        for name, apple in apples.items()
        for nm, mua, mus in np.column_stack([WAVELENGTHS, apple.mua[:, 1], apple.mus[:, 1]]).tolist()
    ]
    write_csv(folder / "optics.csv", [("fruit", "wavelength", "mua", "mus"), *optics])
