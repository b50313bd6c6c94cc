"""A bundle tried on new fruit with laboratory values, one instrument at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
from scipy import special

from ripelight.errors import InputError
from ripelight.model.reading import Reading
from ripelight.model.runtime import Model
from ripelight.spectra.arrays import Bools, Floats, Ints
from ripelight_tools.data.dataset import Column, Dataset
from ripelight_tools.data.fruit import name_fruit
from ripelight_tools.data.names import natural_key
from ripelight_tools.data.samples import Samples
from ripelight_tools.data.stated import serials
from ripelight_tools.data.targets import mistyped, read_known_target, read_limits, share_within_fruit
from ripelight_tools.prediction import ModelLike, as_model, model_rows
from ripelight_tools.progress import talking
from ripelight_tools.readers.load import Data, ReadOptions, read_with
from ripelight_tools.readers.temperatures import read_temperatures
from ripelight_tools.report.groups import Groups, fruit_origins
from ripelight_tools.training.figures import Figures, of_readings
from ripelight_tools.training.scoring import read_samples
from ripelight_tools.training.seen import was_seen
from ripelight_tools.training.significance import LEAST, Finding, significance_tests


@dataclass(frozen=True)
class Trial:
    """Every fruit with a laboratory value that one instrument measured."""

    instrument: str  # "" if the data does not say
    model: Model  # as it reads on that instrument
    samples: Samples
    names: list[str]  # of each fruit
    places: list[str]  # of each fruit, for messages
    readings: list[Reading]
    origins: dict[str, list[str]]  # each fruit's date, lot and so on
    non_detects: Floats  # the limit and the reading of each fruit that has no value, being below that limit

    @property
    def where(self) -> str:
        return f" on {self.instrument}" if self.instrument else ""

    @cached_property
    def figures(self) -> Figures:
        return (
            of_readings(self.model.bundle.rule, self.samples, self.readings) if self.readings else Figures()
        )

    @cached_property
    def findings(self) -> list[Finding]:
        found = significance_tests(self.model.bundle, self.samples, self.readings)
        if count := len(self.non_detects):
            before, least = self.model.bundle.validation, self.non_detect_error()
            p = special.fdtrc(count, before.fruit - 1, (least / max(before.figures["rmse"], 1e-12)) ** 2)
            text = f"{count} more fruit are below a limit, and read {least:.3g} above it (RMS)"
            found.append(Finding("non-detects", text, p))
        return found

    def non_detect_error(self, slope: float = 1, offset: float = 0) -> float:
        """The least that the RMSE of the fruit below a limit can be, after this correction."""
        limits, values = self.non_detects.T
        above = np.maximum(values * slope + offset - limits, 0)
        return float(np.sqrt(np.sum(above**2) / max(len(above), 1)))

    @property
    def failed(self) -> list[str]:
        return [finding.name for finding in self.findings if finding.fails]

    @cached_property
    def given(self) -> list[int]:
        """The fruit that were not refused."""
        return [at for at, reading in enumerate(self.readings) if reading.status != "refused"]

    @cached_property
    def seen(self) -> Bools:
        """For each fruit, whether the bundle was made from it."""
        if not self.readings:
            return np.zeros(0, bool)
        return self.samples.fruit_mean(was_seen(self.model.bundle, self.samples.x).astype(float)) > 0

    def only(self, fruit: Bools) -> "Trial":
        return replace(
            self,
            samples=self.samples.take(np.isin(self.samples.fruit, np.unique(self.samples.fruit)[fruit])),
            names=list(compress(self.names, fruit)),
            places=list(compress(self.places, fruit)),
            readings=list(compress(self.readings, fruit)),
            origins={name: list(compress(cells, fruit)) for name, cells in self.origins.items()},
        )

    @property
    def spectra(self) -> Floats:
        """Of the fruit that were not refused."""
        return self.samples.take(np.concatenate([self.samples.fruit_rows[at] for at in self.given])).spectra

    @property
    def temperatures(self) -> Floats:
        """Those that are known."""
        degrees = self.samples.temperature
        return np.empty(0) if degrees is None else degrees[~np.isnan(degrees)]

    @property
    def pairs(self) -> tuple[Floats, Floats]:
        """Measured and predicted numbers."""
        predicted = np.array([self.readings[at].value for at in self.given], float)
        return self.samples.fruit_mean(self.samples.y)[self.given], predicted

    def far_misses(self) -> str:
        """A sentence on the values that lie far from both the other fruit's and their readings, if any do."""
        if self.model.bundle.classes or not self.given:
            return ""
        measured, predicted = self.pairs
        missed = np.abs(measured - predicted) > 3 * self.model.bundle.validation.figures["rmse"]
        far = [self.places[self.given[at]] for at in np.flatnonzero(mistyped(measured) & missed)]
        if not far:
            return ""
        return (
            f"{len(far)} laboratory values lie far from the others and from their readings "
            f"({', '.join(far[:5])}). They count as misses: correct any that are mistyped."
        )

    def lines(self) -> list[str]:
        figures = f"{len(self.readings)} fruit{self.where}: {self.figures}"
        return list(filter(None, [figures, *map(str, self.findings), self.far_misses()]))

    def rows(self) -> Iterator[dict[str, Any]]:
        classes = self.model.bundle.classes
        for name, own, reading in zip(self.names, self.samples.fruit_rows, self.readings, strict=False):
            measured = float(self.samples.y[own].mean())
            yield {
                "fruit": name,
                "instrument": self.instrument,
                "measured": classes[int(measured)] if classes else measured,
                "predicted": reading.value,
                **({} if classes else {"low": reading.low, "high": reading.high}),
                "status": reading.status,
            }


def pooled(trials: list[Trial]) -> Figures:
    """The figures of all instruments together."""
    y = np.array(
        [trial.samples.y[own].mean() for trial in trials for own in trial.samples.fruit_rows if len(own)]
    )
    each = np.arange(len(y))
    fruit = replace(trials[0].samples, x=y[:, None], y=y, fruit=each, group=each)
    readings = [reading for trial in trials for reading in trial.readings]
    return of_readings(trials[0].model.bundle.rule, fruit, readings)


def grouped(trials: list[Trial]) -> Groups:
    """The figures by instrument, and by each column of dates or other origins."""
    found = {"instrument": {each.instrument: (len(each.readings), each.figures) for each in trials}}
    for column in trials[0].origins:
        found[column] = {}
        for value in sorted({cell for each in trials for cell in each.origins[column]}, key=natural_key):
            chosen = [np.array([cell == value for cell in each.origins[column]], bool) for each in trials]
            parts = [each.only(own) for each, own in zip(trials, chosen, strict=True) if own.any()]
            found[column][value] = sum(len(part.readings) for part in parts), pooled(parts)
    return found


def named_instruments(dataset: Dataset) -> list[str]:
    """Those that the files name, whatever the user said."""
    return sorted(set(serials(replace(dataset, instrument=None))) - {""})


def _instruments(dataset: Dataset, fruit: Ints) -> list[str]:
    """Each row's instrument, which people may write beside a fruit's first scan only."""
    stated = serials(dataset)
    if dataset.instrument and len(named := named_instruments(dataset)) > 1:
        raise InputError(
            f"{dataset.source}: its scans are from {', '.join(named)}, not all from {dataset.instrument}; "
            "leave out --instrument"
        )
    of_fruit = {each: serial for each, serial in zip(fruit, stated, strict=True) if serial}
    return [serial or of_fruit.get(each, "") for each, serial in zip(fruit, stated, strict=True)]


def _non_detects(model: Model, below: Samples) -> Floats:
    if not len(below):
        return np.empty((0, 2))
    pairs = zip(below.fruit_mean(below.y), read_samples(model, below), strict=True)
    return np.array([(limit, each.value) for limit, each in pairs if each.value is not None]).reshape(-1, 2)


def try_model(
    model: ModelLike, data: Data, given: dict[str, Column], options: ReadOptions, verbose: bool
) -> tuple[Model, Dataset, list[Trial]]:
    """`given` has the caller's `target`, `fruit` and `temperature`, in that order."""
    loaded = as_model(model)
    if given["target"] is None:
        given = given | {"target": loaded.bundle.target}
    with talking(verbose):
        dataset, (target, *others) = read_with(data, options, given, cube=loaded.bundle.conditions.cube)
    return loaded, dataset, _trials(loaded, dataset, str(target), *others)


def _trials(
    model: Model, dataset: Dataset, target: str, fruit_column: str | None, temperature: str | None
) -> list[Trial]:
    bundle = model.bundle
    names, fruit = name_fruit(dataset, fruit_column, target)
    samples = Samples(
        x=model_rows(model, dataset),
        y=share_within_fruit(read_known_target(dataset, target, bundle.classes), fruit),
        fruit=fruit,
        group=fruit,
        classes=tuple(bundle.classes),
        colour=bundle.conditions.input == "spectrum+colour",
        image_shape=bundle.conditions.image_shape,
        temperature=read_temperatures(
            dataset, temperature, strict=bundle.conditions.temperature_c is not None
        ),
    )
    instruments, labelled = np.array(_instruments(dataset, fruit)), ~np.isnan(samples.y)
    limits = np.full(len(dataset), np.nan) if bundle.classes else read_limits(dataset, target)
    limits = np.where(labelled, np.nan, share_within_fruit(limits, fruit))
    trials, origins = [], fruit_origins(dataset, fruit)
    used = dict.fromkeys(instruments[labelled | ~np.isnan(limits)].tolist())
    if "" in used and (bundle.adjustments or len(used) > 1):
        raise unnamed_instrument(model, dataset)
    for instrument in used:
        rows = np.flatnonzero(labelled & (instruments == instrument))
        own, there = samples.take(rows), model.on(instrument)
        first = rows[np.unique(own.fruit, return_index=True)[1]]
        called = [names[each] for each in fruit[first]], [dataset.places[row] for row in first]
        below = replace(samples, y=limits).take(~np.isnan(limits) & (instruments == instrument))
        readings = read_samples(there, own) if len(own) else []
        marks = {name: [cells[each] for each in fruit[first]] for name, cells in origins.items()}
        trials.append(Trial(instrument, there, own, *called, readings, marks, _non_detects(there, below)))
    if (most := max((len(trial.given) for trial in trials), default=0)) < LEAST:
        readings = [reading for trial in trials for reading in trial.readings]
        refusal = next((f" {each.reason}" for each in readings if each.status == "refused"), "")
        raise InputError(
            f"{dataset.source}: {len(readings)} fruit have a laboratory value and {most} of them get a "
            f"reading{' on one instrument' * (len(trials) > 1)}; {LEAST} is the least.{refusal}"
        )
    return trials


def unnamed_instrument(model: Model, dataset: Dataset) -> InputError:
    return InputError(
        f"{dataset.source}: model {model.bundle.name} must know which instrument took each scan; "
        "give --instrument, or an instrument column with no gaps"
    )
