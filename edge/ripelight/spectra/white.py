"""The outline of a white reference's own light, by which a soiled or tinted one can be told."""

from typing import NamedTuple, Self

import msgspec
import numpy as np

from ripelight.spectra.arrays import Floats

WHITE_COLUMN = "white_light"  # in which it travels through a table
_POINTS = 16
LIT = 0.1  # of the peak: fainter parts are too noisy to compare
ALIKE = 0.97  # a lamp's light varies this much with its warmth and supply
_TIMED = " per_ms"


class Shade(NamedTuple):
    """The share of the expected light that a white gives, by wavelength."""

    nm: Floats
    share: Floats

    def at(self, wavelengths: Floats) -> Floats:
        return np.interp(wavelengths, self.nm, self.share)


class White(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    nm: tuple[float, ...]
    light: tuple[float, ...]  # counts above the dark
    timed: bool  # the counts are per millisecond, so levels compare

    def __post_init__(self) -> None:
        if not (len(self.nm) == len(self.light) > 0 and np.isfinite([self.nm, self.light]).all()):
            raise ValueError("a white needs one level for each wavelength")

    @classmethod
    def of(cls, wavelengths: Floats, light: Floats, milliseconds: float | None) -> Self:
        runs = np.array_split(np.argsort(wavelengths), min(_POINTS, len(wavelengths)))
        return cls(
            tuple(round(float(wavelengths[run].mean()), 1) for run in runs),
            tuple(float(f"{light[run].mean() / (milliseconds or 1):.4g}") for run in runs),
            bool(milliseconds),
        )

    @classmethod
    def parse(cls, cell: str) -> Self:
        """The reverse of `str`. Raises ValueError."""
        pairs = [map(float, pair.split(":")) for pair in cell.removesuffix(_TIMED).split()]
        nm, light = zip(*pairs, strict=True)
        return cls(nm, light, cell.endswith(_TIMED))

    def __str__(self) -> str:
        pairs = (f"{nm:g}:{light:g}" for nm, light in zip(self.nm, self.light, strict=True))
        return " ".join(pairs) + _TIMED * self.timed

    def shade(self, expected: "White", *, level: bool = True) -> Shade | None:
        """What dirt on the expected white would make this one; None if they are alike."""
        nm = np.array(self.nm)
        due = np.interp(nm, expected.nm, expected.light)
        lit = (due > LIT * max(*expected.light, 0)) & (nm > expected.nm[0] - 1) & (nm < expected.nm[-1] + 1)
        share = np.array(self.light)[lit] / due[lit]
        if not (share > 0).any():
            return None
        # Dirt only takes light away, so any gain is the lamp's.
        share /= max(share.max(), 1) if level and self.timed and expected.timed else share.max()
        return None if share.min() >= ALIKE else Shade(nm[lit], share.clip(1e-3))
