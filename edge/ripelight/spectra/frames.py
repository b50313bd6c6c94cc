"""Which of the raw frames taken across a moving fruit show the fruit. The belt and training share this."""

import numpy as np

from ripelight.spectra.arrays import Bools, Floats

_SATURATION = 0.95  # of full scale: detectors bend, and may clip, a little below it
_UNUSABLE_PIXELS = 2  # the first pixels can hold charge left from the frame before
_BANDS = 16
_LIKENESS = 0.95  # the least correlation between a frame and the fruit's own shape
_BRIGHTEST = 3.0  # times the light through the middle of the fruit
# The top counts of 8- to 18-bit detectors, some of which shift their bits up.
FULL_SCALES = {2**bits - 1 for bits in (8, 10, 12, 14, 15, 16, 18)} | {65472, 65520, 65532}


def peak(raw: Floats) -> float:
    usable = raw[_UNUSABLE_PIXELS:]
    return float(usable[usable.argmax()])  # a third of the cost of `max`


def saturated(raw: Floats, full_scale: float) -> bool:
    """Judged on raw counts, since the corrections hide clipping."""
    return peak(raw) >= _SATURATION * full_scale


def clipping_level(frames: Floats) -> float:
    """The full scale of recorded frames: their top value, if it is a usual one or makes a plateau."""
    usable = frames[:, _UNUSABLE_PIXELS:]
    top = float(usable.max())
    plateau = np.count_nonzero(usable[usable.max(axis=1).argmax()] == top)
    is_clipped = top in FULL_SCALES or plateau >= max(5, usable.shape[1] // 20)
    return top if is_clipped and top > 1000 else np.inf


def bands(values: Floats) -> Floats:
    """The means of 16 runs of pixels: a spectrum's outline, without noise and hot pixels."""
    pixels = values.shape[-1]
    count = min(_BANDS, pixels)
    kept = values[..., pixels % count :]
    means: Floats = np.add.reduce(kept.reshape(*values.shape[:-1], count, -1), axis=-1) / (pixels // count)
    return means


def fruit_frames(raw: Floats, full_scale: float) -> Bools:
    """Which of one fruit's frames, in the order taken, to keep.

    Light passing the fruit's edge saturates a frame or, below full scale, changes its shape. The shape to
    match is that of the dimmest frame in the middle of the run, where the fruit covers the beam best.
    Near its ends a melon passes twenty times the light in much the same shape. Those frames would outweigh
    the rest, by as much as the timing happens to give, so they go too, unless fewer than two would be left.
    """
    kept: Bools = raw[:, _UNUSABLE_PIXELS:].max(axis=1) < _SATURATION * full_scale
    candidates = np.flatnonzero(kept)
    if len(candidates) < 2:
        return kept
    outlines = bands(raw[candidates, _UNUSABLE_PIXELS:])
    brightness = outlines.mean(axis=1)
    outlines = outlines - brightness[:, None]
    light = np.linalg.norm(outlines, axis=1)  # free of the detector's offset
    outlines /= np.maximum(light, 1e-12)[:, None]
    edge = (len(candidates) + 1) // 4
    centre = edge + int(brightness[edge : len(candidates) - edge].argmin())
    alike = outlines @ outlines[centre] >= _LIKENESS
    most = max([_BRIGHTEST * light[centre], *np.sort(light[alike])[:2]])
    kept[candidates] = alike & (light <= most)
    return kept
