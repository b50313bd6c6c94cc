"""Moving spectra from one wavelength axis to another."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from ripelight.errors import InputError
from ripelight.spectra.arrays import Floats, Ints

_MOST_SEAMS = 4
HOLE = 5  # a gap this many times the usual step of both axes is missing data, not a coarse instrument


def one_detector_each(wavelengths: Floats) -> Ints:
    """The points to keep, by ascending wavelength. Where two detectors overlap, the first is kept."""
    rising = wavelengths * (np.sign(np.sign(np.diff(wavelengths)).sum()) or 1)
    steps, kept = np.diff(rising), np.ones(len(rising), bool)
    seams = np.flatnonzero(steps <= 0)
    for seam, end in pairwise([*seams, len(steps)] if len(seams) <= _MOST_SEAMS else []):
        before, after = steps[max(seam - 2, 0) : seam], steps[seam + 1 : seam + 3]
        # A mistyped or a moved label breaks the rhythm on one side, and a detector does not.
        if not all(len(side) == 2 and 0 < side.max() < 1.5 * side.min() for side in (before, after)):
            continue
        first, second = rising[: seam + 1], rising[seam + 1 : end + 1]
        is_inside = second[0] < (first.min() + first[-1]) / 2 or second[-1] <= first[-1]
        overlap = first[first >= second[0] - after[0]], second[second <= first[-1] + before[-1]]
        gaps = np.diff(np.sort(np.concatenate(overlap)))  # two detectors' points interleave there
        if not is_inside and gaps.min() < 0.7 * min(before[-1], after[0]):
            kept[seam + 1 : end + 1] = second > first[-1]
    points = np.flatnonzero(kept)
    return points[np.argsort(wavelengths[points], kind="stable")]


def resampler(source: Floats, wanted: Floats) -> Callable[[Floats], Floats]:
    """Linear interpolation along the last axis. Both axes ascend, and `source` must cover `wanted`."""
    start = int(np.searchsorted(source, wanted[0] - 1e-3))
    part = slice(start, start + len(wanted))
    if len(source[part]) == len(wanted) and np.allclose(source[part], wanted, rtol=0, atol=1e-3):
        return lambda values: values[..., part]

    need = f"the model needs {wanted[0]:g} to {wanted[-1]:g} nm"
    steps = np.diff(source)
    # A pixel covers half a step to either side, which also forgives rounded wavelengths.
    if len(source) < 2 or wanted[0] < source[0] - steps[0] / 2 or wanted[-1] > source[-1] + steps[-1] / 2:
        raise InputError(f"{need}, but the spectra cover {source[0]:g} to {source[-1]:g} nm")
    left = np.clip(np.searchsorted(source, wanted, side="right") - 1, 0, len(source) - 2)
    right = left + 1
    share = np.clip((wanted - source[left]) / steps[left], 0, 1)
    usual = max(np.median(steps), np.median(np.diff(wanted)))
    if (holes := left[np.minimum(share, 1 - share) * steps[left] > HOLE * usual / 2]).size:
        low, high = source[holes[0]], source[holes[0] + 1]
        raise InputError(f"{need}, but the spectra have nothing between {low:g} and {high:g} nm")
    rest = 1 - share
    return lambda values: values.take(left, axis=-1) * rest + values.take(right, axis=-1) * share
