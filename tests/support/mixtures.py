"""Small made-up spectra: overlapping bands, one of which is the sugar."""

import numpy as np

from ripelight.csv_output import write_csv
from ripelight_tools.data.samples import Samples

GRADES = ("high", "low", "middle")


def mixtures(fruit=60, points=40, scans=1, seed=0, classes=False):
    generator = np.random.default_rng(seed)
    axis = np.linspace(600, 1000, points)
    bands = np.exp(-(((axis - np.array([[680], [780], [850], [930]])) / 40) ** 2))
    amounts = generator.normal(0, 1, (fruit, 4))
    grade = np.arange(fruit) % 3
    if classes:
        amounts[:, 1:3] = np.array([[0, 2], [0, -2], [3, 0]])[grade] + amounts[:, 1:3] / 5
    ids = np.repeat(np.arange(fruit), scans)
    x = 0.3 + axis / 3000 + 0.03 * amounts[ids] @ bands + generator.normal(0, 0.001, (len(ids), points))
    y = grade.astype(float) if classes else 12 + amounts[:, 2] + generator.normal(0, 0.05, fruit)
    return Samples(x=x, y=y[ids], fruit=ids, group=ids, classes=GRADES if classes else (), wavelengths=axis)


def save(path, samples, axis=True, **columns):
    """As a table with the columns fruit and y."""
    y = [samples.classes[label] for label in samples.labels] if samples.classes else samples.y.tolist()
    columns = {"fruit": [f"f{number}" for number in samples.fruit], "y": y, **columns}
    names = samples.wavelengths.tolist() if axis else [f"x{point}" for point in range(samples.x.shape[1])]
    write_csv(path, [[*columns, *names], *zip(*columns.values(), samples.x, strict=True)])
    return path
