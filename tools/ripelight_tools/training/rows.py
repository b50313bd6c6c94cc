"""Which rows of a data set train, which test, and which are left out; and which of its points are used."""

import re

import numpy as np

from ripelight.errors import InputError, unknown_name
from ripelight.spectra.arrays import Bools, Floats, Ints
from ripelight_tools.data.columns import column_key
from ripelight_tools.data.conditions import rows_with
from ripelight_tools.data.dataset import Dataset
from ripelight_tools.data.groups import MIN_FRUIT
from ripelight_tools.data.targets import mistyped, read_limits
from ripelight_tools.methods.steps import MIN_POINTS
from ripelight_tools.training.junk import flat_rows, in_two_units, wild_rows
from ripelight_tools.training.options import Options

# Fruit for tuning train too: each method tunes itself by cross-validation.
TRAINING = re.compile(r"(train(ing)?|cal(ib(ration)?)?|tun(e|ing))(set|data)?|(训练|校正|建模|调参)集?")
TESTING = re.compile(
    r"(ext(ernal)?|independent)?(test(ing)?|val(id(ation)?)?|pred(iction)?|holdout)(ext(ernal)?)?(set|data)?|"
    r"ext(ernal)?|(外部)?(测试|验证|预测)集?"
)


def _marked_rows(dataset: Dataset, options: Options, fruit: Ints, held: Ints | None) -> tuple[Bools, Bools]:
    """The rows to train on and to test on, by `split`, `leave_out`, or the fruit that are `held` out."""
    if options.split:
        cells = dataset.column(options.split)
        training, testing = (
            np.isin(cells, [cell for cell in set(cells) if words.fullmatch(column_key(cell))])
            for words in (TRAINING, TESTING)
        )
        if not training.any():
            raise InputError(f"{dataset.source}: in {options.split}, {unknown_name('value', 'train', cells)}")
        return training, testing
    testing = np.isin(fruit, [] if held is None else held)
    for text in options.leave_out:
        column, value = text.split("=", 1)
        testing |= np.isin(fruit, fruit[rows_with(dataset, column, value, fruit)])
    return ~testing, testing


def usable_rows(
    dataset: Dataset, options: Options, y: Floats, fruit: Ints, are_classes: bool, held: Ints | None
) -> tuple[Bools, Bools, list[str]]:
    """The rows to train on and to test on, and a note for each kind that was left out."""
    training, testing = _marked_rows(dataset, options, fruit, held)
    usable, notes = np.ones(len(dataset), bool), []

    def leave_out(unwanted: Bools, why: str) -> None:
        if len(rows := np.flatnonzero(unwanted & usable)):
            notes.append(f"Left out {len(rows)} rows that {why} ({dataset.some_places(rows)}).")
            usable[rows] = False
        if (count := len(set(fruit[training & usable]))) < MIN_FRUIT:
            cause = f"{count} fruit are too few to train on; {MIN_FRUIT} is the least, and 100 are usual."
            raise InputError(" ".join([f"{dataset.source}: {cause}", *notes]))

    if not are_classes:
        leave_out(
            np.isnan(y) & ~np.isnan(read_limits(dataset, options.target)),
            f"are below the laboratory's limit in {options.target}, and so give no number to learn; a screen "
            "uses them as its negatives: --must-catch detected",
        )
    leave_out(np.isnan(y), f"have no {options.target}")
    # Bad scans among the test rows stay, for the finished bundle to refuse.
    leave_out(~testing & flat_rows(dataset.spectra.reshape(len(dataset), -1)), "are flat")
    leave_out(~(training | testing), f"are marked neither train nor test in {options.split}")
    if not are_classes:
        leave_out(mistyped(np.where(training, y, np.nan)), f"seem mistyped in {options.target}")
    kept, wild = training & usable, np.zeros(len(dataset), bool)
    spectra = dataset.spectra[kept][:, usable_points(dataset, kept, options.range)].reshape(kept.sum(), -1)
    wild[kept] = wild_rows(spectra, fruit[kept], y[kept].astype(np.intp) if are_classes else None)
    leave_out(wild, "are unlike every other spectrum, as bad scans are")
    if pair := in_two_units(spectra[~wild[kept]]):
        small, large = (dataset.places[row] for row in np.flatnonzero(kept & ~wild)[list(pair)])
        raise InputError(
            f"{dataset.source}: {small} seems to hold ratios and {large} percentages; use one scale"
        )
    return training & usable, testing & usable, notes


def usable_points(dataset: Dataset, training: Bools, range_nm: tuple[float, float] | None) -> slice:
    """The part of the axis that the model will ask for: in range, and without constant padding."""
    spectra = dataset.spectra
    if dataset.wavelengths is None:
        if range_nm:
            raise InputError(f"{dataset.source}: there are no wavelengths to take a range of")
        kept = np.arange(spectra.shape[1])
    else:
        low, high = range_nm or (0, np.inf)
        varies = np.ptp(spectra[training], axis=0).reshape(spectra.shape[1], -1).any(axis=1)
        kept = np.flatnonzero(varies & (dataset.wavelengths >= low) & (dataset.wavelengths <= high))
    if len(kept) < MIN_POINTS:
        where = " in that range" if range_nm else ""
        raise InputError(f"{dataset.source}: {len(kept)} wavelengths vary{where}; a model needs {MIN_POINTS}")
    return slice(kept[0], kept[-1] + 1)
