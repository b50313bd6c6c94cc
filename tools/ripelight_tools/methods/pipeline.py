"""A model behind its outlier screen, steps, selection and augmentation, all fitted from the same samples."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated

import msgspec
import numpy as np

from ripelight.errors import InputError
from ripelight.model.predictors import Member
from ripelight.spectra.arrays import Bools
from ripelight.spectra.steps import Select, Step
from ripelight_tools.chemometrics.augment import noisy, shifted
from ripelight_tools.chemometrics.codes import rows_by_code
from ripelight_tools.chemometrics.outliers import error_spread, random_masks, stand_out
from ripelight_tools.data.samples import Samples
from ripelight_tools.methods.method import Fit
from ripelight_tools.methods.pls import plain_pls
from ripelight_tools.methods.selection import Selection
from ripelight_tools.methods.steps import AskedStep
from ripelight_tools.methods.tuning import Parameters

Size = Annotated[float, msgspec.Meta(ge=0, le=1e12)]


class Outliers(Parameters, frozen=True):
    fits: Annotated[int, msgspec.Meta(ge=100, le=100_000)] = 5000
    mean: Size = 0  # limits on a spectrum's errors, in the target's unit
    deviation: Size = 0

    def find(self, samples: Samples, seed: int) -> Bools:
        masks = random_masks(samples.fruit, self.fits, np.random.default_rng(seed))
        mean, deviation = error_spread(samples.x, samples.targets, plain_pls(samples, seed).components, masks)
        strata = rows_by_code(samples.labels if samples.classes else np.zeros(len(samples), np.intp))
        return stand_out(mean, strata, self.mean) | stand_out(deviation, strata, self.deviation)


class Augment(Parameters, frozen=True):
    shift_nm: tuple[Size, Size] | None = None
    noise: tuple[Size, Size] | None = None  # shares of a spectrum's standard deviation
    factor: Annotated[float, msgspec.Meta(gt=1, le=20)] = 3  # spectra after, for each before

    def __post_init__(self) -> None:
        spans = [span for span in (self.shift_nm, self.noise) if span]
        if not spans or any(low > high for low, high in spans):
            raise ValueError("give shift_nm, noise or both, each as [least, most]")

    def enlarge(self, samples: Samples, seed: int) -> Samples:
        """A copy keeps its fruit, so no fold or early stopping can tell on the original."""
        generator, count = np.random.default_rng(seed), len(samples)
        sources = np.resize(generator.permutation(count), max(1, round(count * (self.factor - 1))))
        enlarged = samples.take(np.append(np.arange(count), sources))
        copies = enlarged.spectra[count:]
        if self.shift_nm:
            if samples.wavelengths is None:
                raise InputError("the data has no wavelengths to shift along")
            copies[:] = shifted(copies, samples.wavelengths, self.shift_nm, generator)
        if self.noise:
            copies[:] = noisy(copies, self.noise, generator)
        return enlarged


@dataclass(frozen=True)
class Pipeline:
    model: Callable[[Samples, int], Fit]
    steps: tuple[AskedStep, ...] = ()
    selection: Selection | None = None
    augment: Augment | None = None
    colour: bool = False
    outliers: Outliers | None = None

    def __call__(self, samples: Samples, seed: int) -> Fit:
        if samples.image_shape and (self.outliers or self.steps or self.selection or self.augment):
            raise InputError("outliers, steps, selection and augment are for spectra, and these are images")
        first: list[Step] = []
        if samples.colour and not self.colour:
            first, samples = [Select(np.arange(samples.spectra.shape[1]))], _without_colour(samples)
        dropped = []
        if self.outliers:
            flagged = self.outliers.find(_without_colour(samples), seed)
            samples = samples.take(~flagged)
            dropped = [f"outliers left out: {flagged.sum()}"]
        steps, treated = self._fit_steps(_without_colour(samples), seed)
        said = [str(step) for step in self.steps]
        if self.selection:
            said.append(f"{treated.x.shape[1]} wavelengths by {self.selection}")
        if samples.colour:
            said.append("colour")
        if self.augment:
            samples = self.augment.enlarge(samples, seed)
            said.append(f"augmented to {len(samples)} spectra")
        steps, x = samples.treat(steps)
        fit = self.model(replace(samples, x=x, wavelengths=treated.wavelengths), seed)

        def whole(members: list[Member]) -> list[Member]:
            return [Member([*first, *steps, *each.steps], each.predictor, each.weight) for each in members]

        fallbacks = {form: whole(members) for form, members in fit.fallbacks.items()}
        return Fit(whole(fit.members), "; ".join([fit.description, *said, *dropped]), fallbacks)

    def _fit_steps(self, samples: Samples, seed: int) -> tuple[list[Step], Samples]:
        """The steps and selection, each fitted to what the one before it gives."""
        steps: list[Step] = []

        def add(step: Step) -> Samples:
            steps.append(step)
            axis = samples.wavelengths
            if isinstance(step, Select) and axis is not None:
                axis = axis[step.columns]
            return replace(samples, x=step.apply(samples.x), wavelengths=axis)

        for asked in self.steps:
            samples = add(asked.fit(samples.x, samples.wavelengths))
        if self.selection:
            samples = add(Select(self.selection.choose(samples, seed)))
        return steps, samples


def _without_colour(samples: Samples) -> Samples:
    return replace(samples, x=samples.spectra, colour=False)
