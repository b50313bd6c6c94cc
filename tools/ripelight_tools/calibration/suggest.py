"""Choosing the fruit whose laboratory values would teach a model most."""

import numpy as np

from ripelight.errors import InputError
from ripelight.model.guard import features, split_parts
from ripelight.model.predictors import squared_distances
from ripelight.model.runtime import Model
from ripelight_tools.chemometrics.codes import rows_by_code
from ripelight_tools.data.dataset import Dataset
from ripelight_tools.data.fruit import name_fruit
from ripelight_tools.prediction import model_rows, read_fruit
from ripelight_tools.training.guard import fit_space
from ripelight_tools.training.junk import flat_rows, wild_rows

COMPONENTS = 8
DOUBT_WEIGHT = 4  # a fruit that the model is unsure of counts as twice as far away


def suggest(
    dataset: Dataset, count: int, model: Model | None, target: str | None, fruit_column: str | None
) -> list[tuple[int, str]]:
    """A row of each fruit to send, and why. Each is the farthest from all that are measured or chosen."""
    fruit = rows_by_code(name_fruit(dataset, fruit_column)[1])
    target = target or (dataset.find(model.bundle.target) if model else None)
    cells = dataset.column(target) if target else [""] * len(dataset)
    measured = np.array([any(cells[row] for row in rows) for rows in fruit])
    status = np.full(len(fruit), "ok")
    spectra = dataset.spectra
    if model:
        status = np.array([reading.status for _, reading in read_fruit(model, dataset, fruit_column)])
        spectra = np.nan_to_num(model_rows(model, dataset), posinf=0, neginf=0)
    means = np.array([spectra[rows].mean(axis=0) for rows in fruit])
    # The most unusual spectra are bad scans, which no laboratory value can help.
    parts = split_parts(means)
    sound = ~(wild_rows(means) | flat_rows(means)) & (status != "refused")
    if not (wanted := sound & ~measured).any():
        raise InputError(
            f"{dataset.source}: no fruit there has a usable spectrum and lacks a laboratory value"
        )
    space = fit_space(split_parts(means[sound]), COMPONENTS)
    scores = (parts.shape - space.mean_shape) @ space.components.T
    places = (features(scores, parts) - space.centre) @ space.whitening
    nearest = np.vecdot(places, places) if not (sound & measured).any() else np.full(len(places), np.inf)
    for start in range(0, len(known := places[sound & measured]), 512):
        nearest = np.minimum(nearest, squared_distances(places, known[start : start + 512]).min(axis=1))
    chosen = []
    for _ in range(min(count, int(wanted.sum()))):
        best = int(np.argmax(np.where(wanted, nearest * np.where(status == "ok", 1, DOUBT_WEIGHT), -1)))
        why = "unlike the fruit measured so far" if status[best] == "ok" else "the model is unsure of it"
        chosen.append((int(fruit[best][0]), why))
        wanted[best] = False
        nearest = np.minimum(nearest, squared_distances(places, places[best, None])[:, 0])
    return chosen
