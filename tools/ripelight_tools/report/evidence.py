"""What the report shows beyond the headline figures."""

import time
from typing import NamedTuple

import numpy as np

from ripelight.model.predictors import Member, blend
from ripelight.model.runtime import Model
from ripelight.spectra.arrays import Floats
from ripelight_tools.data.columns import DAY, origin_cells, origin_kind
from ripelight_tools.data.names import natural_key
from ripelight_tools.data.samples import Samples
from ripelight_tools.report.fruit_table import descriptive
from ripelight_tools.report.groups import MAX_DAYS, MAX_GROUPS, Groups
from ripelight_tools.training.build import Built
from ripelight_tools.training.figures import of_scores
from ripelight_tools.training.scoring import own_reader, scans_of

MAX_OUTLIERS = 30


def latency(model: Model, samples: Samples) -> float:
    """Seconds from one fruit's spectra to its reading, on this computer."""
    reader = own_reader(model)
    scans, colour = scans_of(samples.take(samples.fruit_rows[0]))
    times: list[float] = []
    while len(times) < 50 and sum(times) < 0.3:
        start = time.perf_counter()
        reader.read(scans, colour=colour)
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def importance(members: list[Member], samples: Samples, rows: int) -> tuple[Floats, Floats]:
    """Band centres (as point numbers), and how far the scores move when a band takes another fruit's shape.

    The band's ends stay put, so a model on derivatives sees no false step.
    """
    own, other = samples.x[np.random.default_rng(0).integers(len(samples), size=(2, rows))]
    depth = int(np.prod(samples.image_shape))
    points = samples.spectra.shape[1] // depth
    width = max(5, points // 20)
    starts = np.unique(np.linspace(0, points - width, 2 * points // width).astype(int))
    before, moves = blend(members, own), []
    for start in starts:
        band = slice(start * depth, (start + width) * depth)
        change = (other - own)[:, band].reshape(rows, width, depth)
        change -= np.linspace(change[:, 0], change[:, -1], width, axis=1)
        changed = own.copy()
        changed[:, band] += change.reshape(rows, -1)
        moves.append(np.sqrt(np.mean((blend(members, changed) - before) ** 2)))
    return starts + (width - 1) / 2, np.array(moves) / (max(moves) or 1)


def errors_by_group(built: Built) -> Groups:
    """For each column that sorts the fruit into a few groups."""
    data, scores, found = built.evaluation.data, built.evaluation.held_out, {}
    for column, cells in data.labels.items():
        of_row = np.array(origin_cells(column, cells))[data.train.fruit]
        names, most = np.unique(of_row).tolist(), MAX_DAYS if origin_kind(column) == DAY else MAX_GROUPS
        if column == data.target.name or not 2 <= len(names) <= min(most, len(data.train.fruit_rows) / 4):
            continue
        if column in descriptive(data.dataset) or column == data.days.column:
            parts = {name: data.train.take(of_row == name) for name in sorted(names, key=natural_key)}
            found[column] = {
                name: (len(part.fruit_rows), of_scores(part, scores[of_row == name]))
                for name, part in parts.items()
            }
    return found


class Outlier(NamedTuple):
    badness: float
    name: str
    measured: str
    predicted: str
    why: str


def outliers(built: Built) -> list[Outlier]:
    """Fruit whose held-out error, or whose spectrum, stands out. They are listed, never removed."""
    samples = built.evaluation.data.train
    measured, scores = samples.fruit_mean(samples.y), samples.fruit_mean(built.evaluation.held_out)
    if samples.classes:
        called = scores.argmax(axis=1)
        shown = [[samples.classes[int(label)] for label in labels] for labels in (measured, called)]
        # Classed wrongly, and by a wider margin than most fruit are classed at all.
        margin = scores.max(axis=1) - scores[np.arange(len(scores)), measured.astype(int)]
        off = margin / (np.median(np.ptp(scores, axis=1)) / 2 or 1)
    else:
        shown = [[f"{value:.4g}" for value in values] for values in (measured, scores[:, 0])]
        errors = np.abs(scores[:, 0] - measured)
        off = errors / (3.5 * 1.4826 * np.median(errors) or 1)  # 3.5 robust standard deviations
    found = []
    for index, rows in enumerate(samples.fruit_rows):
        reasons = {"check the laboratory value": off[index], "unusual spectrum": built.excess[rows].max()}
        if why := "; ".join(reason for reason, size in reasons.items() if size > 1):
            name = built.evaluation.data.names[samples.fruit[rows[0]]]
            found.append(Outlier(max(reasons.values()), name, shown[0][index], shown[1][index], why))
    return sorted(found, reverse=True)[:MAX_OUTLIERS]
