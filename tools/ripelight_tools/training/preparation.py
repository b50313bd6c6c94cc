"""From a data set and the user's options to the samples to train and test on."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from ripelight.errors import InputError
from ripelight.model.guard import Guard
from ripelight.spectra.arrays import Bools, Floats, Ints
from ripelight_tools.chemometrics.codes import rows_by_code
from ripelight_tools.data.dataset import Dataset
from ripelight_tools.data.days import NONE, Days, find_days, named_days
from ripelight_tools.data.fruit import codes_of, given_names, name_fruit
from ripelight_tools.data.groups import group_rows
from ripelight_tools.data.holdout import Holdout
from ripelight_tools.data.samples import Samples
from ripelight_tools.data.stated import serials
from ripelight_tools.data.targets import DETECTIONS, Target, class_key, read_target, share_within_fruit
from ripelight_tools.readers.temperatures import read_temperatures, unread_temperatures
from ripelight_tools.training.cluster import one_thread
from ripelight_tools.training.guard import fit_guard
from ripelight_tools.training.options import Options
from ripelight_tools.training.rows import usable_points, usable_rows

MIN_CLASS = 3


@dataclass(frozen=True, kw_only=True)
class TrainingData:
    dataset: Dataset
    target: Target
    train: Samples
    test: Samples | None = None
    days: Days = field(default_factory=Days)
    names: list[str]  # by fruit number
    labels: dict[str, list[str]] = field(default_factory=dict)  # descriptive columns, by fruit number
    instruments: list[str] = field(default_factory=list)  # that measured the training rows
    notes: list[str] = field(default_factory=list)
    _guards: dict[int, tuple[Guard, Floats]] = field(default_factory=dict, init=False, repr=False)

    def guard(self, seed: int) -> tuple[Guard, Floats]:
        """What `fit_guard` gives. It is the same for every method, so it is fitted once."""
        if seed not in self._guards:
            with one_thread():
                self._guards[seed] = fit_guard(self.train, seed)
        return self._guards[seed]


def prepare(dataset: Dataset, options: Options, *, colour: bool = False) -> TrainingData:
    """Whatever had to be left out is in the notes. `colour` adds the data's colour moments to each row."""
    data = _prepare(dataset, options, colour)
    how = f"as {', '.join(options.leave_out)}" if options.leave_out else ""
    if options.holdout != "none" and (options.holdout or options.test_share):
        holdout = Holdout(options.holdout or "random", options.test_share or 0.25)
        held, how = holdout.test_fruit(data.train, options.seed), f"by {holdout.method}"
        try:
            data = _prepare(dataset, options, colour, held)
        except InputError as error:
            raise InputError(
                f"{error} (after the split {how}; --holdout none trains on all fruit)"
            ) from error
    if how:
        if data.test is None:
            raise InputError(f"{dataset.source}: no fruit with a {data.target.name} is left to test on")
        data.notes.append(f"Held out {len(data.test.fruit_rows)} fruit for the test, {how}.")
    return data


@one_thread()
def _prepare(dataset: Dataset, options: Options, colour: bool, held: Ints | None = None) -> TrainingData:
    # Naming a class to catch says that the target holds classes, even among numbers.
    named = {*map(class_key, set(dataset.column(options.target))), DETECTIONS[0]}
    as_classes = options.classes or any(class_key(name) in named for name in options.must_catch)
    y, target = read_target(dataset, options.target, as_classes)
    if options.must_catch:
        rate = target.miss_rate if options.miss_rate is None else options.miss_rate
        target = target.screen(options.must_catch, rate)
    names, fruit = name_fruit(dataset, options.fruit, options.target)
    y, classes = share_within_fruit(y, fruit), target.classes
    training, testing, notes = usable_rows(dataset, options, y, fruit, bool(classes), held)
    if both := set(fruit[training]) & set(fruit[testing]):
        raise InputError(f"{dataset.source}: fruit {names[min(both)]!r} is in both the train and test rows")
    points = usable_points(dataset, training, options.range)
    x = dataset.spectra[:, points].reshape(len(dataset), -1).astype(float, copy=False)
    group = group_rows(
        dataset,
        x,
        y,
        fruit,
        training,
        are_classes=bool(classes),
        fruit_column=options.fruit,
        group_column=None if _declines_days(options) else options.group,
    )
    if len(names) > codes_of(given_names(dataset, options.fruit)).max() + 1:
        notes.append(
            f"Names in {dataset.id_column} repeat for different fruit, which were told apart. "
            f"If they are the same fruit, give --fruit {dataset.id_column}."
        )
    if not options.temperature:
        notes += unread_temperatures(dataset)
    if colour := colour and dataset.colour is not None:
        x = np.column_stack([x, np.asarray(dataset.colour)])
    samples = Samples(
        x=x,
        y=y,
        fruit=fruit,
        group=group,
        classes=classes,
        wavelengths=None if dataset.wavelengths is None else dataset.wavelengths[points],
        colour=colour,
        image_shape=dataset.spectra.shape[2:],
        temperature=_temperatures(dataset, options.temperature, training),
        needs_temperature=bool(options.temperature),
    )
    first_rows = [rows[0] for rows in rows_by_code(fruit)]
    train, days = _with_days(samples.take(training), dataset, training, options)
    if days.kind:
        count = len(np.unique(np.asarray(train.day)))
        notes.append(f"Validation leaves out each {days.kind} whole: {days.column} has {count}.")
    elif days.runs:
        notes.append("Neighbouring rows are alike, so validation leaves out runs of them.")
    data = TrainingData(
        dataset=dataset,
        target=target,
        train=train,
        days=days,
        test=samples.take(testing) if testing.any() else None,
        names=names,
        labels={name: [cells[row] for row in first_rows] for name, cells in dataset.columns.items()},
        instruments=sorted(
            {serial for serial, used in zip(serials(dataset), training, strict=True) if used} - {""}
        ),
        notes=notes,
    )
    _check_target(data)
    return data


def _declines_days(options: Options) -> bool:
    return (options.group or "").strip().casefold() == NONE


def _with_days(train: Samples, dataset: Dataset, training: Bools, options: Options) -> tuple[Samples, Days]:
    if _declines_days(options):
        return train, Days(why="--group none was given")
    if options.group:
        return named_days(train, dataset.find(options.group) or options.group)
    taken = {dataset.find(name) for name in (options.target, options.fruit, options.split) if name}
    rows = np.flatnonzero(training).tolist()
    columns = {name: [cells[row] for row in rows] for name, cells in dataset.columns.items()}
    return find_days(train, {name: cells for name, cells in columns.items() if name not in taken})


def _temperatures(dataset: Dataset, column: str | None, training: Bools) -> Floats:
    degrees = read_temperatures(dataset, column)
    if column and len(bad := np.flatnonzero(training & np.isnan(degrees))):
        place = dataset.places[bad[0]]
        raise InputError(f"{dataset.source}, {place}: {column} must be a temperature of -30 to 70 °C")
    return degrees


def _check_target(data: TrainingData) -> None:
    source, train = data.dataset.source, data.train
    if not np.ptp(train.y):
        raise InputError(
            f"{source}: {data.target.name} is the same for every fruit, so there is nothing to learn"
        )
    mixed = [
        data.names[part.fruit[rows[0]]]
        for part in (train, data.test)
        if part is not None
        for rows in part.fruit_rows
        if len(rows) > 1 and np.ptp(part.y[rows])
    ]
    if mixed and train.classes:
        raise InputError(
            f"{source}: the rows of fruit {mixed[0]!r} differ in {data.target.name}. "
            "If they are different fruit, name the right column with --fruit"
        )
    if mixed:
        data.notes.append(
            f"The rows of {len(mixed)} fruit (the first: {mixed[0]!r}) differ in {data.target.name}; each is "
            "judged against its mean. If they are different fruit, name the right column with --fruit."
        )
    if not train.classes and len(np.unique(train.y)) <= 5:
        data.notes.append(f"{data.target.name} is learned as a number. If it holds classes, give --classes.")
    counts = (
        Counter(train.classes[int(label)] for label in train.fruit_mean(train.y)) if train.classes else {}
    )
    for name in train.classes:
        if counts[name] < MIN_CLASS:
            raise InputError(
                f"{source}: class {name!r} has {counts[name]} training fruit, and needs {MIN_CLASS} or more. "
                f"Check its spelling, scan more, or take it out. {' '.join(data.notes)}".strip()
            )
