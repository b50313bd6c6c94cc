"""Which rows must share a fold: a fruit's scans, whatever they are called, and the user's groups."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from ripelight.errors import InputError
from ripelight.model.predictors import squared_distances
from ripelight.spectra.arrays import Bools, Floats, Ints
from ripelight_tools.chemometrics.codes import rows_by_code
from ripelight_tools.data.dataset import Dataset
from ripelight_tools.data.fruit import MOST_SCANS, codes_of, given_names
from ripelight_tools.data.names import without_counter

MIN_FRUIT = 10  # a 90% conformal interval needs nine errors
IDENTICAL = 0.01  # of the usual distance between two spectra
_ALIKE = 3  # an F ratio: rows that share a key by chance have 1


def group_rows(
    dataset: Dataset,
    x: Floats,
    y: Floats,
    fruit: Ints,
    training: Bools,
    *,
    are_classes: bool,
    fruit_column: str | None = None,
    group_column: str | None = None,
) -> Ints:
    """The same number for the rows that must share a fold."""
    rows, count = np.flatnonzero(training), len(set(fruit[training]))
    codes = [fruit]
    if group_column:
        cells = dataset.column(group_column)
        # People often write it beside a fruit's first scan only.
        if bare := set(fruit[training]) - {each for each, cell in zip(fruit, cells, strict=True) if cell}:
            place = dataset.places[int(np.argmax(fruit == min(bare)))]
            raise InputError(f"{dataset.source}, {place}: {group_column} is empty")
        codes.append(codes_of(cells))
        pairs = twins(x[rows])  # in two groups, equal values are chance
    else:
        names = given_names(dataset, fruit_column)
        if (ids := codes_of(names)).max() + 1 >= MIN_FRUIT:  # fruit that were told apart may yet be one
            codes.append(ids)
        # Classes, and equal grades on a coarse scale, are no sign of a repeated fruit.
        is_fine = not are_classes and len(np.unique(y[rows])) > count / 20 + 10
        own = [names[row] for row in rows]
        pairs = _namesakes(own, y[rows])
        if not is_fine and count == len(rows):
            columns = [[cells[row] for row in rows] for cells in dataset.columns.values()]
            if len(set(dataset.columns.get("file", []))) == len(dataset):  # numbered as they were saved
                columns += [[str(row // scans) for row in rows] for scans in range(2, MOST_SCANS + 1)]
            pairs = pairs or _alike_by_key(own, columns, x[rows], y[rows])
            pairs += _scanned_again(x[rows], y[rows])
        pairs += twins(x[rows], y[rows] if is_fine else None)
    group = join_groups(codes, [(int(rows[a]), int(rows[b])) for a, b in pairs])
    sizes = Counter(dict(zip(fruit[training], group[training], strict=True)).values())
    if (rest := count - max(sizes.values())) < MIN_FRUIT // 2:
        why = f"only {rest} fruit are outside the largest {group_column}"
        why = why if group_column else "the spectra are all but identical"
        raise InputError(f"{dataset.source}: {why}, so too little can be held out for validation")
    return group


def _namesakes(names: list[str], y: Floats) -> list[tuple[int, int]]:
    """Pairs such as "A7_1" and "A7_2", if such rows agree in their target, as a fruit's scans do."""
    pairs: list[tuple[int, int]] = []
    for _ in range(3):  # "A7_top_2" has two counters
        names = [without_counter(name) for name in names]
        kin = rows_by_code(codes_of(names))
        several = [rows for rows in kin if len(rows) > 1]
        agreeing = [rows for rows in several if not np.ptp(y[rows])]
        if len(kin) >= MIN_FRUIT and len(agreeing) > 0.9 * len(several):
            pairs += [(rows[0], row) for rows in agreeing if 5 * len(rows) <= len(y) for row in rows[1:]]
    return pairs


def _keys(names: list[str], columns: list[list[str]], y: Floats) -> Iterator[Ints]:
    """Each way to tell fruit apart by one column, or by some of the words and numbers of their names."""
    for codes in map(codes_of, columns):
        if len(set(zip(codes.tolist(), y.tolist(), strict=True))) == codes.max() + 1:
            yield codes
    words = [re.findall(r"\d+|[^\W\d_]+", name[:200])[:16] for name in names]
    for turned in (words, [each[::-1] for each in words]):
        for at in range(max(map(len, words))):
            for kept in (
                [each[at : at + 1] for each in turned],
                [each[at:] for each in turned],
                [each[:at] + each[at + 1 :] for each in turned],
            ):  # numbering may start again with each class
                yield codes_of([f"{label} {each}" for label, each in zip(y.tolist(), kept, strict=True)])


def _alike_by_key(names: list[str], columns: list[list[str]], x: Floats, y: Floats) -> list[tuple[int, int]]:
    """Pairs under the key that best explains the spectra of each class, such as the 7 of "scan2_apple7"."""
    z, classes = _shapes(x).astype(float), rows_by_code(np.unique(y, return_inverse=True)[1])
    for rows in classes:
        z[rows] -= z[rows].mean(axis=0)
    best, most, total = None, float(_ALIKE), np.square(z).sum()
    for codes in {each.tobytes(): each for each in _keys(names, columns, y)}.values():
        sizes = np.bincount(codes)
        if max(MIN_FRUIT, 2 * len(classes)) <= len(sizes) <= 0.8 * len(z) and np.median(sizes) <= MOST_SCANS:
            sums = np.add.reduceat(z[np.argsort(codes)], np.cumsum(sizes) - sizes)
            between = np.vecdot(sums, sums) @ (1 / sizes)
            within = max(total - between, 1e-12) / (len(z) - len(sizes))
            if (ratio := between / (len(sizes) - len(classes)) / within) > most:
                best, most = codes, ratio
    return [] if best is None else [(rows[0], row) for rows in rows_by_code(best) for row in rows[1:]]


def _shapes(x: Floats) -> Floats:
    return _projected((x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True))


def _projected(x: Floats) -> Floats:
    """Rows whose usual distance is 1."""
    z = x - x.mean(axis=0)
    if z.shape[1] > 128:  # a random projection keeps distances, and bounds the cost
        z = z @ np.random.default_rng(0).standard_normal((z.shape[1], 128))
    return np.asarray(z / (np.sqrt(2 * np.vecdot(z, z).mean()) or 1), np.float32)


def _scanned_again(x: Floats, y: Floats) -> list[tuple[int, int]]:
    """Pairs of successive rows that are far more alike in shape than others, if that is the data's habit."""
    if len(x) < 3 * MOST_SCANS:
        return []
    z = _shapes(x)
    some = np.unique(np.linspace(0, len(z) - 1, 256).astype(int))
    distances = squared_distances(z[some], z)
    distances[abs(some[:, None] - np.arange(len(z))) < MOST_SCANS] = np.inf
    steps = np.square(np.diff(z, axis=0)).sum(axis=1)
    again = np.flatnonzero((steps < np.median(distances.min(axis=1)) / 2) & (np.diff(y) == 0)).tolist()
    return [(row, row + 1) for row in again] if len(z) / 3 < len(again) < len(z) - MIN_FRUIT else []


def twins(x: Floats, y: Floats | None = None) -> list[tuple[int, int]]:
    """Pairs of rows that are probably one fruit, whatever their names.

    Either the spectra are all but identical, or the very same laboratory value stands on nearest neighbours
    or on successive rows.
    """
    z = _projected(x)
    pairs = [] if y is None else [(row, row + 1) for row in np.flatnonzero(np.diff(y) == 0).tolist()]
    for start in range(0, len(z), 512):
        distances = squared_distances(z[start : start + 512], z)
        here = np.arange(len(distances))
        distances[here, here + start] = np.inf
        nearest, first_alike = distances.argmin(axis=1), (distances < IDENTICAL**2).argmax(axis=1)
        for row in here[distances[here, nearest] < IDENTICAL**2]:
            pairs.append((int(row + start), int(first_alike[row])))
        if y is not None:
            pairs += [(int(row + start), int(nearest[row])) for row in here[y[here + start] == y[nearest]]]
    return pairs


def join_groups(codes: list[Ints], pairs: list[tuple[int, int]]) -> Ints:
    """One number for rows that share any of their codes, or form a pair, directly or through others."""
    parent = list(range(len(codes[0])))

    def root(row: int) -> int:
        while parent[row] != row:
            parent[row] = parent[parent[row]]
            row = parent[row]
        return row

    shared = [(rows[0], row) for code in codes for rows in rows_by_code(code) for row in rows[1:]]
    for a, b in [*pairs, *shared]:
        low, high = sorted((root(int(a)), root(int(b))))
        parent[high] = low
    return np.array([root(row) for row in range(len(parent))])
