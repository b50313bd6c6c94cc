"""The same apples under a point source, for comparison."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ripelight.cubes.envi import cube_name, open_cube
from ripelight.cubes.fruit import ascending_wavelengths, band_order
from ripelight.cubes.references import Corrected, is_reference
from ripelight.cubes.source_images import SIDE, brightest_patch, pictures, survey
from ripelight.errors import InputError
from ripelight.spectra.arrays import Floats
from ripelight.spectra.axis import resampler
from ripelight_tools.apple.camera import RADIUS
from ripelight_tools.data.dataset import Sheet
from ripelight_tools.data.matching import match_names


def read_point_cubes(folder: Path, names: Sequence[str], wavelengths: Floats) -> Floats:
    """A flat stack of pictures for each fruit, or NaN where it has no cube.

    A point has no edge to tell the scale by, so a camera pixel is taken as 0.1 mm.
    """
    headers = [path for path in sorted(folder.glob("*.[hH][dD][rR]")) if not is_reference(path)]
    if not headers:
        raise InputError(f"{folder}: there are no ENVI cubes here")
    fruit = Sheet(source=f"{folder}, against the fruit", columns={"fruit": list(names)}, places=list(names))
    match = match_names([cube_name(header) for header in headers], [fruit], are_files=True)
    stacks = np.full((len(names), len(wavelengths) * SIDE * SIDE), np.nan, np.float32)
    for header, number in zip(headers, match.rows, strict=True):
        if number is not None:
            stacks[number] = _stack(header, wavelengths).ravel()
    return stacks


def _stack(header: Path, wavelengths: Floats) -> Floats:
    source = Corrected(open_cube(header))
    spot, axis = brightest_patch(survey(source)), ascending_wavelengths(source.cube)
    try:
        if axis is None:
            raise InputError("it states no wavelengths")
        if not 0 < spot.radius < RADIUS / 2:
            raise InputError("it shows no point of light")
        return resampler(axis, wavelengths)(
            pictures(source, spot._replace(radius=RADIUS))[band_order(source.cube)].T
        ).T
    except InputError as error:
        raise InputError(f"{header}: {error}") from error
