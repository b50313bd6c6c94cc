"""From a data set and the user's choices to the samples to train and test on."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from ripelight.errors import InputError, unknown_name
from ripelight.spectra.arrays import Bools, Floats, Ints
from ripelight.spectra.quantity import Quantity
from ripelight_tools.data.groups import MIN_FRUIT as MIN_FRUIT
from ripelight_tools.data.groups import group_rows
from ripelight_tools.dataset import Dataset
from ripelight_tools.readers.conditions import serials
from ripelight_tools.readers.temperatures import read_temperatures
from ripelight_tools.training.junk import flat_rows, in_two_units, wild_rows
from ripelight_tools.training.naming import codes_of, given_names, name_fruit
from ripelight_tools.training.samples import Samples, rows_by_code
from ripelight_tools.training.targets import mistyped, read_limits, read_target, share_within_fruit

MIN_CLASS = 3
MIN_POINTS = 5
TRAINING = {"train", "training", "cal", "calibration", "训练集", "校正集", "建模集"}
TESTING = {"test", "testing", "val", "validation", "pred", "prediction", "测试集", "验证集", "预测集"}


@dataclass(frozen=True, kw_only=True)
class Choices:
    """The columns that mean something, and the part of the spectrum to use."""

    target: str
    fruit: str | None = None
    group: str | None = None
    split: str | None = None
    temperature: str | None = None
    classes: bool = False  # the target holds classes, though they look like numbers
    range_nm: tuple[float, float] | None = None
    colour: bool = False


@dataclass(frozen=True, kw_only=True)
class Task:
    dataset: Dataset
    target: str
    train: Samples
    test: Samples | None = None
    names: list[str]  # by fruit number
    labels: dict[str, list[str]] = field(default_factory=dict)  # descriptive columns, by fruit number
    instruments: list[str] = field(default_factory=list)  # that measured the training rows
    notes: list[str] = field(default_factory=list)


def stated_quantity(dataset: Dataset) -> Quantity:
    """People say "reflectance" of percentages too, and a conversion must know which it is."""
    if dataset.quantity in ("reflectance", "transmittance") and np.median(dataset.spectra[:1000]) > 2:
        return "reflectance%" if dataset.quantity == "reflectance" else "transmittance%"
    return dataset.quantity


def prepare(dataset: Dataset, choices: Choices) -> Task:
    y, target = read_target(dataset, choices.target, choices.classes)
    classes = target.classes
    names, fruit = name_fruit(dataset, choices.fruit, choices.target)
    y = share_within_fruit(y, fruit)
    training, testing, notes = _usable(dataset, choices, y, fruit, bool(classes))
    if both := set(fruit[training]) & set(fruit[testing]):
        raise InputError(f"{dataset.source}: fruit {names[min(both)]!r} is in both the train and test rows")
    points = _points(dataset, training, choices.range_nm)
    x = dataset.spectra[:, points].reshape(len(dataset), -1).astype(float, copy=False)
    group = group_rows(
        dataset,
        x,
        y,
        fruit,
        training,
        are_classes=bool(classes),
        fruit_column=choices.fruit,
        group_column=choices.group,
    )
    if len(names) > codes_of(given_names(dataset, choices.fruit)).max() + 1:
        notes.append(
            f"Names in {dataset.id_column} repeat for different fruit, which were told apart. "
            f"If they are the same fruit, give --fruit {dataset.id_column}."
        )
    if choices.colour:
        if dataset.colour is None:
            raise InputError(
                f"{dataset.source}: colour is needed, and comes only from cubes with visible bands"
            )
        x = np.hstack([x, dataset.colour])
    samples = Samples(
        x=x,
        y=y,
        fruit=fruit,
        group=group,
        classes=classes,
        wavelengths=None if dataset.wavelengths is None else dataset.wavelengths[points],
        colour=choices.colour,
        image_shape=dataset.spectra.shape[2:],
        temperature=_temperatures(dataset, choices.temperature, training),
        needs_temperature=bool(choices.temperature),
    )
    first_rows = [rows[0] for rows in rows_by_code(fruit)]
    task = Task(
        dataset=dataset,
        target=target.name,
        train=samples.take(training),
        test=samples.take(testing) if testing.any() else None,
        names=names,
        labels={name: [cells[row] for row in first_rows] for name, cells in dataset.columns.items()},
        instruments=sorted(
            {serial for serial, used in zip(serials(dataset), training, strict=True) if used} - {""}
        ),
        notes=notes,
    )
    _check_target(task)
    return task


def _usable(
    dataset: Dataset, choices: Choices, y: Floats, fruit: Ints, are_classes: bool
) -> tuple[Bools, Bools, list[str]]:
    """The rows to train on and to test on, and a note for each kind that was left out."""
    training, testing = _split(dataset, choices.split)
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
            np.isnan(y) & ~np.isnan(read_limits(dataset, choices.target)),
            f"are below the laboratory's limit in {choices.target}, and so give no number to learn; a screen "
            "uses them as its negatives: --classes --must-catch detected",
        )
    leave_out(np.isnan(y), f"have no {choices.target}")
    leave_out(flat_rows(dataset.spectra.reshape(len(dataset), -1)), "are flat")
    leave_out(~(training | testing), f"are marked neither train nor test in {choices.split}")
    if not are_classes:
        leave_out(mistyped(np.where(training, y, np.nan)), f"seem mistyped in {choices.target}")
    # Training rows only: a bad scan among the test rows is for the finished bundle to refuse.
    kept, wild = training & usable, np.zeros(len(dataset), bool)
    spectra = dataset.spectra[kept][:, _points(dataset, kept, choices.range_nm)].reshape(kept.sum(), -1)
    wild[kept] = wild_rows(spectra, fruit[kept], y[kept].astype(np.intp) if are_classes else None)
    leave_out(wild, "are unlike every other spectrum, as bad scans are")
    if pair := in_two_units(spectra[~wild[kept]]):
        small, large = (dataset.places[row] for row in np.flatnonzero(kept & ~wild)[list(pair)])
        raise InputError(
            f"{dataset.source}: {small} seems to hold ratios and {large} percentages; use one scale"
        )
    return training & usable, testing & usable, notes


def _split(dataset: Dataset, column: str | None) -> tuple[Bools, Bools]:
    if column is None:
        return np.ones(len(dataset), bool), np.zeros(len(dataset), bool)
    cells = [cell.casefold() for cell in dataset.column(column)]
    if not TRAINING & set(cells):
        raise InputError(f"{dataset.source}: in {column}, {unknown_name('value', 'train', cells)}")
    return np.isin(cells, list(TRAINING)), np.isin(cells, list(TESTING))


def _temperatures(dataset: Dataset, column: str | None, training: Bools) -> Floats:
    degrees = read_temperatures(dataset, column)
    if column and len(bad := np.flatnonzero(training & np.isnan(degrees))):
        place = dataset.places[bad[0]]
        raise InputError(f"{dataset.source}, {place}: {column} must be a temperature of -30 to 70 °C")
    return degrees


def _points(dataset: Dataset, training: Bools, range_nm: tuple[float, float] | None) -> slice:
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


def _check_target(task: Task) -> None:
    source, train = task.dataset.source, task.train
    if not np.ptp(train.y):
        raise InputError(f"{source}: {task.target} is the same for every fruit, so there is nothing to learn")
    mixed = [
        task.names[part.fruit[rows[0]]]
        for part in (train, task.test)
        if part is not None
        for rows in part.fruit_rows
        if len(rows) > 1 and np.ptp(part.y[rows])
    ]
    if mixed and train.classes:
        raise InputError(
            f"{source}: the rows of fruit {mixed[0]!r} differ in {task.target}. "
            "If they are different fruit, name the right column with --fruit"
        )
    if mixed:
        task.notes.append(
            f"The rows of {len(mixed)} fruit (the first: {mixed[0]!r}) differ in {task.target}; each is "
            "judged against its mean. If they are different fruit, name the right column with --fruit."
        )
    if not train.classes and len(np.unique(train.y)) <= 5:
        task.notes.append(f"{task.target} is learned as a number. If it holds classes, give --classes.")
    counts = (
        Counter(train.classes[int(label)] for label in train.fruit_mean(train.y)) if train.classes else {}
    )
    for name in train.classes:
        if counts[name] < MIN_CLASS:
            raise InputError(
                f"{source}: class {name!r} has {counts[name]} training fruit, and needs {MIN_CLASS} or more. "
                f"Check its spelling, scan more, or take it out. {' '.join(task.notes)}".strip()
            )
