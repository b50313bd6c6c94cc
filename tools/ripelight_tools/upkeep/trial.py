"""A bundle tried on new fruit with laboratory values, and whether it still holds (after ISO 12099)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special  # scipy.stats takes longer to import than these commands to run

from ripelight.errors import InputError, unknown_name
from ripelight.model.decision import COVERAGE, Screen
from ripelight.model.predictors import blend
from ripelight.model.reading import Reading
from ripelight.model.runtime import Model
from ripelight.spectra.arrays import Floats
from ripelight_tools.dataset import Dataset
from ripelight_tools.prediction import model_rows
from ripelight_tools.readers.temperatures import read_temperatures
from ripelight_tools.training.naming import name_fruit
from ripelight_tools.training.samples import Samples
from ripelight_tools.training.scoring import (
    held_out_readings,
    read_samples,
    reading_figures,
    show_figures,
    simulated_warning,
)
from ripelight_tools.training.targets import class_key, mistyped, read_target, share_within_fruit
from ripelight_tools.upkeep.derive import derive, follow

ALPHA = 0.01  # several tests run at once, and a sound model should seldom be touched
LEAST, LEAST_TO_APPROVE = 5, 20


class Test(NamedTuple):
    name: str
    finding: str
    p: float

    @property
    def fails(self) -> bool:
        return self.p < ALPHA

    def __str__(self) -> str:
        return f"{self.name}: {self.finding}; p = {self.p:.2g}, {'SIGNIFICANT' if self.fails else 'passes'}"


def _t_test(difference: float, error: float, freedom: int) -> float:
    return float(2 * special.stdtr(freedom, -abs(difference) / max(error, 1e-12)))


@dataclass(frozen=True)
class Trial:
    model: Model
    dataset: Dataset
    samples: Samples  # the fruit that have a laboratory value and were not refused
    readings: list[Reading]
    figures: dict[str, float]  # the shares of uncertain and refused are of all labelled fruit
    notes: list[str]

    @property
    def pairs(self) -> tuple[Floats, Floats]:
        """Measured and predicted numbers."""
        return self.samples.fruit_mean(self.samples.y), np.array([each.value for each in self.readings])

    @property
    def slope(self) -> tuple[float, float]:
        """Of measured on predicted, with its standard error."""
        (measured, predicted), slope = self.pairs, self.figures["slope"]
        return slope, float(
            np.std(measured - slope * predicted) / predicted.std() / (len(measured) - 2) ** 0.5
        )

    def __str__(self) -> str:
        figures = f"{len(self.readings)} fruit: {show_figures(self.figures)}"
        return "\n".join(
            [*self.notes, figures, *map(str, self.tests()), *simulated_warning(self.model.bundle)]
        )

    def tests(self) -> list[Test]:
        if self.model.bundle.classes:
            return [self._class_test()]
        count, found, before = len(self.readings), self.figures, self.model.bundle.validation
        bias = _t_test(found["bias"], found["sep"] / count**0.5, count - 1)
        tests = [Test("bias", f"{found['bias']:+.3g}", bias)]
        if "slope" in found:
            slope, error = self.slope
            tests.append(Test("slope", f"{slope:.3f} ± {error:.3f}", _t_test(slope - 1, error, count - 2)))
        expected = max(before.figures["rmse"], 1e-12)
        p = special.fdtrc(count - 1, before.fruit - 1, (found["sep"] / expected) ** 2)
        tests.append(Test("SEP", f"{found['sep']:.3g}, against {expected:.3g} in calibration", p))
        p = special.bdtr(round(found["coverage"] * count), count, COVERAGE)
        return [*tests, Test("coverage", f"{found['coverage']:.0%} of the 90% intervals hold", p)]

    def _class_test(self) -> Test:
        bundle, found = self.model.bundle, self.figures
        before = bundle.validation
        if not isinstance(bundle.rule, Screen):
            count, expected = len(self.readings), min(before.figures["accuracy"], 1 - 1 / before.fruit)
            p = special.bdtr(round(found["accuracy"] * count), count, expected)
            return Test("accuracy", f"{found['accuracy']:.1%}, against {expected:.1%} in calibration", p)
        # A screen is judged on its readings with the guard's doubts set aside: those are always "suspected".
        count = int(np.isin(self.samples.fruit_mean(self.samples.y), bundle.rule.must_catch).sum())
        if not count:
            raise InputError(f"{self.dataset.source}: a screen can only be validated with positive fruit")
        scores = blend(bundle.members, self.samples.x)
        plain = held_out_readings(bundle.rule, self.samples, scores)
        rate, expected = (
            reading_figures(bundle.rule, self.samples, plain)["miss_rate"],
            before.figures["miss_rate_bound"],
        )
        p = special.bdtrc(round(rate * count) - 1, count, expected)
        return Test("misses", f"{rate:.1%} of {count} positive fruit, against at most {expected:.1%}", p)

    def objection(self) -> str:
        """Why the bundle cannot be approved on this evidence, if it cannot."""
        if not self.model.bundle.validation.skilled:
            return "the model is no better than guessing"
        if failed := [test.name for test in self.tests() if test.fails]:
            mend = (
                "Try `ripelight adjust`"
                if {"bias", "slope"} & set(failed)
                else "Train again with these fruit"
            )
            return f"it fails on {' and '.join(failed)}. {mend}"
        # The bundle's checks are a few of its training spectra.
        if any(
            np.isclose(self.samples.x, row, rtol=1e-6, atol=0).all(axis=1).any()
            for row in self.model.bundle.checks.rows
        ):
            return "it was made from some of these very fruit, which flatter it; use new ones"
        if self.figures["refused"] > 0.1:
            return f"it refuses {self.figures['refused']:.0%} of them"
        if len(self.readings) < LEAST_TO_APPROVE:
            return (
                f"no test fails, but {len(self.readings)} fruit prove little; use {LEAST_TO_APPROVE} or more"
            )
        return ""

    def approved(self) -> bytes:
        """The same model, at home on this instrument and this kind of fruit."""
        if objection := self.objection():
            raise InputError(f"{self.dataset.source}: no bundle written: {objection}")
        where = f" on {self.dataset.instrument}" if self.dataset.instrument else ""
        bundle = self.model.bundle
        guard = follow(bundle.guard, self.samples.spectra)
        # Unless the guard had to move, it is still at home where it was.
        known = bundle.conditions.instruments if guard is bundle.guard else []
        return derive(
            self.model,
            self.dataset,
            f"validated{where} with {len(self.readings)} fruit",
            also_on=known,
            guard=guard,
        )


def _truth(model: Model, dataset: Dataset, column: str) -> Floats:
    """Each row's laboratory value, or its class as the bundle numbers them."""
    classes = model.bundle.classes
    if not classes:
        return dataset.numbers(column)
    y, found = read_target(dataset, column, as_classes=True)
    index = {class_key(name): number for number, name in enumerate(classes)}
    if strange := [name for name in found if class_key(name) not in index]:
        raise InputError(f"{dataset.source}: in the model, {unknown_name('class', strange[0], classes)}")
    order = np.array([*(index[class_key(name)] for name in found), np.nan])
    return np.asarray(order[np.nan_to_num(y, nan=-1).astype(int)])


def try_model(model: Model, dataset: Dataset, target: str | None, fruit_column: str | None) -> Trial:
    bundle = model.bundle
    target = target or bundle.target
    _, fruit = name_fruit(dataset, fruit_column, target)
    y = share_within_fruit(_truth(model, dataset, target), fruit)
    notes = []
    if not bundle.classes and len(typos := np.flatnonzero(mistyped(y))):
        notes.append(
            f"Left out {len(typos)} rows that seem mistyped in {target} ({dataset.some_places(typos)})."
        )
        y[typos] = np.nan
    samples = Samples(
        x=model_rows(model, dataset),
        y=y,
        fruit=fruit,
        group=fruit,
        classes=tuple(bundle.classes),
        colour=bundle.conditions.input == "spectrum+colour",
        image_shape=bundle.conditions.image_shape,
        temperature=read_temperatures(dataset),
    ).take(~np.isnan(y))
    readings = read_samples(model, samples) if len(samples) else []
    given = [reading for reading in readings if reading.status != "refused"]
    if len(given) < LEAST:
        refusal = next((f" {each.reason}" for each in readings if each.status == "refused"), "")
        raise InputError(
            f"{dataset.source}: {len(readings)} fruit have a laboratory value and {len(given)} of them get a "
            f"reading; {LEAST} is the least.{refusal}"
        )
    rows = [rows for rows, each in zip(samples.fruit_rows, readings, strict=True) if each.status != "refused"]
    figures = reading_figures(bundle.rule, samples, readings)
    return Trial(model, dataset, samples.take(np.concatenate(rows)), given, figures, notes)
