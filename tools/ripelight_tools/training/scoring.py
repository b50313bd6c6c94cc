"""Readings of samples: by a finished bundle, or by a rule from out-of-fold scores."""

from ripelight.model.bundle import Bundle
from ripelight.model.decision import Rule, Screen
from ripelight.model.reading import SUSPECTED, Reading
from ripelight.model.runtime import Model, Reader, Source
from ripelight.spectra.arrays import Bools, Floats
from ripelight.spectra.steps import COLOUR_MOMENTS
from ripelight_tools.data.samples import Samples
from ripelight_tools.training.temperature import fruit_temperatures


def own_reader(model: Model) -> Reader:
    """A reader for spectra that are already on the model's axis and in its quantity."""
    needs = model.bundle.conditions
    return model.bind(Source(wavelengths=needs.wavelengths, quantity=needs.quantity))


def scans_of(samples: Samples) -> tuple[Floats, Floats | None]:
    """Flat rows as a reader takes them: scans, and colour."""
    scans = samples.spectra.reshape(len(samples), -1, *samples.image_shape)
    return scans, samples.x[:, -COLOUR_MOMENTS:] if samples.colour else None


def read_samples(model: Model, samples: Samples) -> list[Reading]:
    """Each fruit's reading from a finished bundle."""
    scans, colour = scans_of(samples)
    degrees = fruit_temperatures(samples.temperature, samples.fruit_rows, model.bundle.conditions)
    return own_reader(model).read_many(scans, samples.fruit_rows, degrees, colour)


def held_out_readings(
    rule: Rule, samples: Samples, scores: Floats, unusual: Bools | None = None
) -> list[Reading]:
    """What the rule makes of held-out scores. `unusual` are the rows that the guard doubts."""
    doubted = [unusual is not None and unusual[rows].any() for rows in samples.fruit_rows]
    verdicts = [rule.decide(scores[rows], list(samples.classes)) for rows in samples.fruit_rows]
    return [
        Reading(
            model="",
            bundle="",
            target="",
            status="uncertain" if verdict.doubt or doubt else "ok",
            value=SUSPECTED if doubt and isinstance(rule, Screen) else verdict.value,
            low=verdict.low,
            high=verdict.high,
        )
        for verdict, doubt in zip(verdicts, doubted, strict=True)
    ]


def simulated_warning(bundle: Bundle) -> list[str]:
    return (
        ["Trained on simulated fruit: its figures say nothing about real ones."] if bundle.simulated else []
    )
