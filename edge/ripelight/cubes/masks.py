"""Finding the fruit in one band's image."""

from dataclasses import dataclass

import numpy as np

from ripelight.spectra.arrays import Bools, Floats, Ints

REGIONS = ("top", "equator", "bottom")
MOST_FRUIT = 1000
_FEWEST_PIXELS = 9
_SPECK = 0.05  # of the largest patch's area
_SKETCH = 96  # pixels across the copy of a patch in which touching fruit are told apart


@dataclass(frozen=True, eq=False)
class Patch:
    """Some pixels of an image: a mask, and where its corner lies."""

    top: int
    left: int
    mask: Bools

    @property
    def box(self) -> tuple[slice, slice]:
        height, width = self.mask.shape
        return slice(self.top, self.top + height), slice(self.left, self.left + width)

    @property
    def area(self) -> int:
        return int(np.count_nonzero(self.mask))

    @property
    def centre(self) -> tuple[float, float]:
        return self.top + self.mask.shape[0] / 2, self.left + self.mask.shape[1] / 2

    def part(self, mask: Bools) -> "Patch":
        """The pixels of a mask of the same shape, in a box that just holds them."""
        lines, samples = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
        inner = mask[lines[0] : lines[-1] + 1, samples[0] : samples[-1] + 1]
        return Patch(self.top + int(lines[0]), self.left + int(samples[0]), inner)

    def thirds(self) -> list["Patch"]:
        """Top, equator and bottom, for a fruit whose stalk points to the first line."""
        third = np.arange(len(self.mask))[:, None] * 3 // len(self.mask)
        return [self.part(self.mask & (third == index)) for index in range(3)]


def find_threshold(image: Floats) -> float | None:
    """A level between a dark background and brighter fruit, if the image has two such levels."""
    values = image.ravel()[:: image.size // 200_000 + 1]
    values = np.sort(values[np.isfinite(values)]).astype(float)
    if len(values) < 2:
        return None
    values = np.minimum(values, values[-1 - len(values) // 2000])  # hot pixels are no fruit
    # Otsu's cut: the one with most variance between the two sides.
    below = np.arange(1, len(values))
    between = np.cumsum(values - values.mean())[:-1] ** 2 / (below * (len(values) - below))
    cut = int(between.argmax()) + 1
    background, fruit = np.median(values[:cut]), np.median(values[cut:])
    noise = background - values[cut // 6]
    if fruit < 1.5 * background or fruit - background <= 4 * noise:
        return None
    # Lower than Otsu's, which cuts off a round fruit's dim rim, and a dark fruit among bright ones.
    return float(background + (fruit - background) / 3)


def find_fruit(mask: Bools) -> list[Patch]:
    """Each fruit, row by row and from left to right, as one reads."""
    whole = [patch for patch in patches(mask, _SPECK) if patch.area >= _FEWEST_PIXELS]
    fruit = [one for patch in whole for one in _apart(patch) if min(one.mask.shape) >= 3]
    rows: list[list[Patch]] = []
    for one in sorted(fruit, key=lambda patch: patch.centre):
        if not rows or one.centre[0] - rows[-1][-1].centre[0] > rows[-1][-1].mask.shape[0] / 2:
            rows.append([])
        rows[-1].append(one)
    return [one for row in rows for one in sorted(row, key=lambda patch: patch.centre[1])]


def patches(mask: Bools, least_share: float = 0.0) -> list[Patch]:
    """The connected patches, without those smaller than a share of the largest."""
    width = mask.shape[1] + 1
    # Each run of pixels along a line, as positions in the image with a spare column.
    edges = np.flatnonzero(np.diff(mask, axis=1, prepend=False, append=False))
    starts, stops = edges[::2], edges[1::2]
    if not len(starts):
        return []
    labels = _join_runs(starts, stops, width)
    areas = np.bincount(labels, stops - starts)
    kept = np.flatnonzero(areas >= max(1, least_share * areas.max()))
    found = []
    for label in kept[np.argsort(-areas[kept], kind="stable")[: MOST_FRUIT + 1]]:
        own = labels == label
        lines, first, last = starts[own] // width, starts[own] % width, (stops[own] - 1) % width + 1
        top, left = int(lines[0]), int(first.min())
        flips = np.zeros((lines[-1] - top + 1, last.max() - left + 1), bool)
        flips[lines - top, first - left] = flips[lines - top, last - left] = True
        found.append(Patch(top, left, np.logical_xor.accumulate(flips, axis=1)[:, :-1]))
    return found


def _join_runs(starts: Ints, stops: Ints, width: int) -> Ints:
    """Give runs that touch across lines one label."""
    first = np.searchsorted(stops, starts - width, side="right")
    counts = np.searchsorted(starts, stops - width) - first
    lower = np.repeat(np.arange(len(starts)), counts)
    upper = np.repeat(first - np.cumsum(counts) + counts, counts) + np.arange(len(lower))
    labels = np.arange(len(starts))
    while not np.array_equal(one := labels[lower], other := labels[upper]):
        np.minimum.at(labels, np.maximum(one, other), np.minimum(one, other))
        while not np.array_equal(labels, roots := labels[labels]):
            labels = roots
    return labels


def _depth(mask: Bools) -> Floats:
    """Each pixel's distance from the background."""
    inside = np.pad(mask, 1)
    squares = np.where(inside, np.float32(np.inf), np.float32(0))
    for _ in range(2):
        along = np.arange(squares.shape[1], dtype=np.float32)
        squares = (squares[:, None, :] + (along[:, None] - along) ** 2).min(axis=2).T
    depth: Floats = np.sqrt(squares[1:-1, 1:-1])
    return depth


def _apart(patch: Patch) -> list[Patch]:
    """Part round fruit that touch: each is a deep core, with a narrow neck to the next."""
    step = max(patch.mask.shape) // _SKETCH + 1
    sketch = patch.mask[::step, ::step]
    depth = _depth(sketch)
    discs: list[tuple[float, float, float]] = []
    for level in np.array([0.7, 0.5, 0.35]) * depth.max():
        found = []
        for core in patches(depth > level):
            deepest = depth[core.box] * core.mask
            if (radius := float(deepest.max())) >= max(1.25 * level, 3):
                line, sample = np.argwhere(deepest == radius).mean(axis=0)
                found.append((core.top + line, core.left + sample, radius))
        discs = max(discs, found, key=len)
    # Discs that explain little of the patch lie between the holes of one fruit.
    if len(discs) < 2 or sum(np.pi * radius**2 for *_, radius in discs) < 0.65 * sketch.sum():
        return [patch]
    lines, samples = (np.arange(size, dtype=np.float32) / step for size in patch.mask.shape)
    least = np.full(patch.mask.shape, np.inf, np.float32)
    owner = np.zeros(patch.mask.shape, np.int16)
    for index, (line, sample, radius) in enumerate(discs):
        power = (lines[:, None] - float(line)) ** 2 + ((samples - float(sample)) ** 2 - radius**2)
        owner[power < least] = index
        np.minimum(least, power, out=least)
    return [patch.part(own) for index in range(len(discs)) if (own := patch.mask & (owner == index)).any()]
