"""Finding the spectral axis among a row's or a column's labels, and its unit."""

import re
from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from ripelight.spectra.arrays import Floats, Ints
from ripelight_tools.data.columns import fold
from ripelight_tools.data.numbers import could_be_either, decimal_mark, number, numbers

FEWEST_POINTS = 3
MANY_POINTS = 12  # enough for the spacing of the labels to say something
_FEWEST_CHANNELS = 6  # where only their order says that numbers are wavelengths
LONGEST_NM = 3400  # no Vis-NIR instrument goes further, and every FT-NIR axis in cm-1 does

_FACTORS = (1e-3, 1e3, 10)  # between nm and µm, and from nm to Å
_INVERSES = (1e7, 1e4, 1239.84, 299_792.458)  # between nm or µm and cm-1, and nm and eV or THz

_BARE = re.compile(r"\d{1,9}([.,]\d+)?")
_LABEL = re.compile(r"(|[^\d]*[^\d\s]\s*?|.*[_:= ])(\d+(?:[.,]\d+)*(?:e[-+]?\d+)?)(\D*|.*cm\W*1\W*)")
_NUMBERED = re.compile(r"(ch|chan|channel|px|pix|pixel|index|idx|var|feature|point)[\W_]*")
_BAND = re.compile(r"(wl|w|band|nm|lambda|wave|wavelength|波段)[\W_]*")
_WAVENUMBER = re.compile(r"wave_? ?n|wellenzahl|cm\W{0,3}1(?!\d)|1/cm|波数")
_NOT_LIGHT = re.compile(r"hertz|\bev\b")
_WIDTHS = re.compile(r"fwhm|band ?width|resolution")
_OF_BANDS = re.compile(r"(bad|good).?bands?|bbl|nominal|index|band|channel")
_PIXEL = re.compile(r"pixel|像素|像元")
_WAVELENGTH = re.compile(r"(?<!\d)(\d{3,4}(?:[.,]\d+)?)(?!\d)( ?nm)?")
_RANGE = re.compile(r"(?<![\d.])(\d{3,4}) ?[-–] ?(\d{3,4})(?= ?nm)")
IN_NM = re.compile(r"(?<![a-z])nm(?![a-z])|nanomet")
AXIS_NAME = re.compile(
    r"wave|wellen|longueur|longitud de|comprimento de|lunghezza|golfl|długość fali|våglängd|длина волны|"
    r"lambda|λ|波长|波長|파장|波数|raman|pixel|cm\W{0,3}1(?!\d)|"
    r"(?<![a-z])(wl|wvl|wn|nm|μm)(?![a-z])|^w$"
)


@dataclass(frozen=True)
class Axis:
    at: Ints  # the positions of its labels
    values: Floats
    affix: str = ""  # the text around each number: "spectrum_", "nm"
    others: tuple["Axis", ...] = ()  # further blocks with the same numbers, beside it

    @property
    def repeats(self) -> list[int]:
        return [at for other in self.others for at in other.at.tolist()]

    @property
    def says_nm(self) -> bool:
        return bool(IN_NM.search(self.affix))

    @cached_property
    def in_other_units(self) -> Floats:
        with np.errstate(all="ignore"):
            return np.vstack(
                [np.outer(_FACTORS, self.values), np.outer(_INVERSES, 1 / (self.values + 1e-12))]
            )

    def passes(self) -> list["Axis"]:
        """Its pieces, if it starts again. A second detector goes back only a little, and is none."""
        steps = np.sign(np.diff(self.values))
        turns = [0, *np.flatnonzero(steps != np.sign(steps.sum())) + 1, len(self.values)]
        runs = [(start, stop) for start, stop in pairwise(turns) if stop - start >= FEWEST_POINTS]
        pieces = runs[:1]
        for start, stop in runs[1:]:
            if overlap(self.values[slice(*pieces[-1])], self.values[start:stop]) > 0.5:
                pieces.append((start, stop))
            else:
                pieces[-1] = (pieces[-1][0], stop)
        found = [Axis(self.at[start:stop], self.values[start:stop], self.affix) for start, stop in pieces]
        is_sure = len(found) > 1 and all(
            each.regular or np.array_equal(each.values, found[each is found[0]].values) for each in found
        )
        return found if is_sure and sum(len(each.at) for each in found) > 0.8 * len(self.at) else [self]

    @property
    def consecutive(self) -> bool:
        return bool(np.all(np.diff(self.values) == 1) and self.values[0].is_integer())

    @property
    def names_bands(self) -> bool:
        return bool(_NUMBERED.fullmatch(self.affix) or _BAND.fullmatch(self.affix))

    @property
    def is_index(self) -> bool:
        """Whether the labels count channels, as wl1, wl2... do, and say nothing of wavelengths."""
        if _NUMBERED.fullmatch(self.affix):
            return self.consecutive or self.values.min() < 100
        whole = bool(np.all(self.values % 1 == 0))
        return whole and self.ordered and self.values.min() < 180 and (self.consecutive or self.regular)

    @cached_property
    def ordered(self) -> bool:
        """Sorted, but for a seam between detectors or a stray column."""
        if not len(steps := np.diff(self.values)):
            return False
        if self.says_nm and len(set(self.values.tolist())) == len(self.values):
            return True  # a sensor's channels, which may stand in any order
        return bool(max(np.mean(steps > 0), np.mean(steps < 0)) >= (0.9 if self.regular else 1))

    @cached_property
    def regular(self) -> bool:
        """Whether each step is like the last, as an instrument's are and measured values' are not."""
        steps = np.diff(self.values)
        alike = np.abs(np.diff(steps)) <= 0.25 * np.abs(steps[1:])
        return len(self.values) >= MANY_POINTS and np.mean(alike & (steps[1:] != 0)) >= 0.5

    @property
    def is_light(self) -> bool:
        """Whether the numbers could be nanometres, wavenumbers or micrometres."""
        low, high = self.values.min(), self.values.max()
        in_range = (low >= 100 and 300 <= high <= 60_000) or (low >= 0.18 and high <= 3.4 and self.even)
        return bool(in_range) and self.ordered and not self.is_index

    @property
    def even(self) -> bool:
        steps = np.abs(np.diff(self.values))
        return self.regular and ranked(steps, 0.95) <= 2 * ranked(steps, 0.05)


def ranked(values: Floats, share: float) -> float:
    """The value with this share of the others below it. NumPy's quantiles import all its masked arrays."""
    return float(np.sort(values, axis=None)[round(share * (values.size - 1))])


def names_axis(title: str) -> bool:
    """Whether a title is that of an axis. "A_410nm" is that of one band."""
    return bool(AXIS_NAME.search(text := fold(title))) and len(_WAVELENGTH.findall(text)) != 1


def overlap(one: Floats, other: Floats) -> float:
    """The share of the shorter range that lies within the other."""
    shared = min(one.max(), other.max()) - max(one.min(), other.min())
    return float(shared / max(min(np.ptp(one), np.ptp(other)), 1e-12))


def find_axis(labels: Sequence[str], trim: bool = True) -> Axis | None:
    """The longest series of labels that differ only in a number; of equal ones, the first.

    With `trim`, labels at its ends that do not carry it on are left out.
    """
    groups: dict[str, dict[int, str]] = defaultdict(dict)
    for position, label in enumerate(labels):
        if _BARE.fullmatch(label):
            groups[""][position] = label
        elif number(bare := label.removeprefix("#")) is not None:  # NumPy comments its header out
            groups[""][position] = bare
        elif len(label) < 60 and (match := _LABEL.fullmatch(fold(label))):
            groups[f"{match[1].strip()} {match[3].strip()}".strip()][position] = match[2]
    groups = {affix: group for affix, group in groups.items() if len(group) >= FEWEST_POINTS}
    series = [_series(affix, group, trim) for affix, group in groups.items()]
    if not any(axis.is_light and axis.regular for axis in series):
        series = [*_channels(labels, skip=groups.get("", {})), *series]
    if not series:
        return None
    best = max(series, key=lambda axis: (axis.is_light and axis.regular, len(axis.at)))
    copies = [other for other in series if other is not best and np.array_equal(other.values, best.values)]
    return replace(best, others=tuple(copies))


def _channels(labels: Sequence[str], skip: Container[int]) -> list[Axis]:
    """Labels that each have a channel's own name beside the wavelength: A_410nm, F2 (445), blue_450."""
    found: dict[int, tuple[str, str]] = {}
    for position, label in enumerate(labels):
        if (
            position not in skip
            and len(label) < 60
            and (matches := _WAVELENGTH.findall(_RANGE.sub(_middle, fold(label))))
        ):
            found[position] = max(matches[::-1], key=lambda match: bool(match[1]))
    in_nm = {position: text for position, (text, unit) in found.items() if unit}
    is_stated = len(in_nm) >= FEWEST_POINTS
    group = in_nm if is_stated else {position: text for position, (text, _) in found.items()}
    if len(group) < (FEWEST_POINTS if is_stated else _FEWEST_CHANNELS):
        return []
    axis = _series("nm" if is_stated else "band", group)
    if len({labels[at].replace(text, "") for at, text in group.items()}) <= len(group) / 3:
        return []  # they share their wording, and so are series of their own
    return [each for each in axis.passes() if each.is_light]


def _middle(span: re.Match[str]) -> str:
    low, high = map(int, span.groups())
    return f"{(low + high) / 2:g}" if low < high < 1.3 * low else span[0]


def _series(affix: str, group: dict[int, str], trim: bool = True) -> Axis:
    texts = list(group.values())
    # 400,125 is a wavelength with decimals, and 1,100 one without.
    mark = decimal_mark(texts)
    if mark is None:
        doubtful = next((text.strip() for text in texts if could_be_either(text)), "0.000")
        mark = "," if (doubtful[-4] == ",") == (len(doubtful) > 6) else "."
    found = {at: value for at, value in zip(group, numbers(texts, mark), strict=True) if value is not None}
    at, values = np.array(list(found), dtype=int), np.array(list(found.values()))
    if len(values) < FEWEST_POINTS:
        return Axis(np.array(list(group)), np.zeros(len(group)), affix)
    keep = _without_strays(at, values) if trim and Axis(at, values).regular else slice(None)
    return Axis(at[keep], values[keep], affix)


def _without_strays(at: Ints, values: Floats) -> slice:
    """Leave out up to three labels at each end that do not carry the series on, such as years."""
    steps = np.diff(values)
    usual = ranked(steps, 0.5)
    if usual == 0:
        return slice(None)
    breaks = np.flatnonzero((steps / usual <= 0) | (steps / usual > 10) | (np.diff(at) > 1)) + 1
    start = max(breaks[breaks <= 3], default=0)
    stop = min(breaks[breaks >= len(values) - 3], default=len(values))

    def belongs(part: Floats) -> bool:
        """Whether these labels fill holes in the series or adjoin it, and so were only moved."""
        gaps = np.diff(np.sort(np.concatenate([values[start:stop], part]))) / abs(usual)
        own = np.diff(np.sort(values[start:stop])) / abs(usual)
        return bool(gaps.min() >= 0.7 * own.min() and gaps.max() <= max(own.max(), 4))

    return slice(0 if belongs(values[:start]) else start, None if belongs(values[stop:]) else stop)


def is_twin(values: Floats, title: str, axis: Axis) -> bool:
    """Whether a row or a column describes the same bands again: in other units, or by widths or flags."""
    if _WIDTHS.match(fold(title)):
        return True
    if _OF_BANDS.fullmatch(fold(title)) and (np.all(values[1:] >= values[:-1]) or set(values) <= {0, 1}):
        return True
    if len(values) != len(axis.values) or len(values) < MANY_POINTS:
        return False
    twins = axis.in_other_units
    is_near = np.any(np.all(np.abs(values - twins) <= 2e-3 * np.abs(twins), axis=1))
    return bool(is_near and Axis(axis.at, values).ordered)


def is_axis(values: Floats, title: str, axis: Axis) -> bool:
    """Whether a row or a column beside the axis is another one: in other units, or a scan's own."""
    if is_twin(values, title, axis):
        return True
    if len(values := values[np.isfinite(values)]) < FEWEST_POINTS:
        return False
    other = Axis(np.arange(len(values)), values)
    if not other.ordered:
        return False
    if AXIS_NAME.search(fold(title)) and (other.regular or other.is_light):
        return True
    if np.array_equal(values, axis.values):
        return True
    spans = np.ptp(values), np.ptp(axis.values)
    is_alike = overlap(values, axis.values) > 0.5 and min(spans) > 0.3 * max(spans)
    return bool(is_alike and other.is_light and other.even)


def in_nanometres(axis: Axis, title: str) -> tuple[Floats | None, str]:
    """The wavelengths, if the axis has any, and a sentence. `title` is what the file calls the axis."""
    said = fold(f"{title} {axis.affix}")
    span = f"{axis.values[0]:g} to {axis.values[-1]:g}"
    if "raman" in said:
        return None, f"The axis is Raman shift ({span}), so there are no wavelengths."
    if not axis.is_light or _NOT_LIGHT.search(said) or (axis.consecutive and _PIXEL.search(said)):
        return None, f"The axis ({span}) numbers channels or is in another unit, so there are no wavelengths."
    if axis.values.max() < 100:
        return axis.values * 1000, f"The axis ({span}) is in µm, and was converted to nm."
    in_nm = IN_NM.search(said)
    if _WAVENUMBER.search(said) or (axis.values.max() > LONGEST_NM and not in_nm):
        return 1e7 / axis.values, f"The axis ({span}) is in cm-1, and was converted to nm."
    return axis.values, f"The axis ({span}) is in nm."
