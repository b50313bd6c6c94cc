"""Small simulated calibration sets: a sugar band and a water band on a varying baseline."""

import csv
import io

import numpy as np

from ripelight.model.runtime import Source
from ripelight_tools.data.dataset import Dataset
from ripelight_tools.modelling import train

AXIS = np.linspace(600, 1000, 81)


def band(centre, width, axis=AXIS):
    return np.exp(-(((axis - centre) / width) ** 2))


def fruit(count=80, seed=0, scans=1, axis=AXIS, noise=3e-4, lab_error=0.15, effect=None, **conditions):
    """Reflectance spectra with `brix` and `grade`. The same seed gives the same fruit on any axis."""
    random = np.random.default_rng(seed)
    brix, water, level = (
        random.uniform(8, 16, count),
        random.normal(1, 0.1, count),
        random.normal(0, 0.03, count),
    )
    measured = brix + random.normal(0, lab_error, count)
    absorbance = 0.3 + level[:, None] + np.outer(water, 0.3 * band(970, 35, axis) + 0.2 * band(675, 25, axis))
    absorbance += np.outer(effect(brix) if effect else brix, 0.004 * band(910, 20, axis))
    spectra = np.repeat(10**-absorbance, scans, axis=0)
    columns = {
        "fruit": [f"f{number}" for number in range(count)],
        "brix": [f"{value:.4f}" for value in measured],
        "grade": ["low" if value < 11 else "high" if value > 13 else "middle" for value in measured],
    }
    return Dataset(
        source="simulated.csv",
        spectra=spectra + random.normal(0, noise, spectra.shape),
        wavelengths=axis,
        columns={name: np.repeat(cells, scans).tolist() for name, cells in columns.items()},
        places=[f"line {row + 2}" for row in range(len(spectra))],
        id_column="fruit",
        **{"quantity": "reflectance", **conditions},
    )


def values(dataset, column="brix"):
    return np.array(dataset.columns[column], dtype=float)


def trained(dataset, target="brix", method="pls", **options):
    return train(dataset, target, method=method, **options)


def reader(model, **source):
    return model.bind(Source(**{"wavelengths": AXIS, "quantity": "reflectance", **source}))


def save(dataset, path):
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = zip(*dataset.columns.values(), *dataset.spectra.T, strict=True)
        csv.writer(file).writerows([[*dataset.columns, *dataset.wavelengths], *rows])
    return path


def table(text):
    return list(csv.DictReader(io.StringIO(text)))
