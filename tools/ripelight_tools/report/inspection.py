"""What `inspect` prints."""

from collections import Counter

import msgspec
import numpy as np

from ripelight.model.runtime import Model
from ripelight.spectra.arrays import Floats
from ripelight_tools.data.dataset import Dataset
from ripelight_tools.data.fruit import name_fruit
from ripelight_tools.data.numbers import number

Facts = list[tuple[str, object]]


def aligned(facts: Facts) -> str:
    shown = [(name, value) for name, value in facts if value not in (None, "")]
    width = max(len(name) for name, _ in shown)
    return "\n".join(f"{name:<{width}}  {value}".rstrip() for name, value in shown)


def _axis(wavelengths: Floats | None) -> str:
    if wavelengths is None:
        return "none"
    step = np.median(np.diff(wavelengths)) if len(wavelengths) > 1 else 0
    return f"{wavelengths[0]:.7g} to {wavelengths[-1]:.7g} nm, about {step:.3g} nm apart"


def _column(cells: list[str]) -> str:
    counts = Counter(filter(None, cells))
    missing = f"; {len(cells) - counts.total()} missing" if counts.total() < len(cells) else ""
    numbers = [value for cell in counts if (value := number(cell)) is not None]
    if len(numbers) == len(counts) > 1:
        return f"numbers from {min(numbers):g} to {max(numbers):g}{missing}"
    if len(counts) > 6:
        odd = [cell for cell in counts if number(cell) is None]
        if len(odd) < len(numbers):
            return f"numbers, but for {', '.join(map(repr, odd[:3]))}{missing}"
        return f"text, {len(counts)} values such as {odd[0][:40]!r}{missing}"
    listed = [cell[:60] + (f" ({count})" if len(counts) > 1 else "") for cell, count in counts.items()]
    return ", ".join(listed or ["empty"]) + missing


def describe_data(data: Dataset) -> Facts:
    named_by = f"named by the column {data.id_column!r}" if data.id_column else "one a row"
    first = data.spectra[0]
    constant = int(np.sum(np.ptp(data.spectra, axis=0) == 0)) if len(data) > 2 else 0
    return [
        ("Source", data.source + (" (simulated)" if data.simulated else "")),
        ("Spectra", f"{len(data)}, of {len(first)} points"),
        ("Fruit", f"{len(name_fruit(data, None)[0])}, {named_by}"),
        ("Wavelengths", _axis(data.wavelengths)),
        ("Quantity", data.quantity),
        ("Instrument", data.instrument),
        ("Exposure", data.integration_ms and f"{data.integration_ms:g} ms"),
        ("Values", f"{data.spectra.min():.7g} to {data.spectra.max():.7g}"),
        ("First spectrum", f"{first[0]:.7g} ... {first[-1]:.7g}, from {data.places[0]}"),
        ("Constant points", constant or None),
        ("Columns", len(data.columns)),
        *((f"  {name}", _column(cells)) for name, cells in data.columns.items()),
        *(("Note", note) for note in data.notes[:20]),
    ]


def describe_model(model: Model) -> Facts:
    bundle = model.bundle
    needs, validation, made = bundle.conditions, bundle.validation, bundle.provenance

    def figures(values: dict[str, float]) -> str:
        return ", ".join(f"{name} {value:.4g}" for name, value in values.items())

    return [
        ("Model", bundle.name + (" (trained on simulated fruit)" if bundle.simulated else "")),
        ("Digest", f"{model.digest}, format {bundle.format}"),
        ("Target", bundle.target + (f" ({bundle.unit})" if bundle.unit else "")),
        ("Classes", ", ".join(bundle.classes)),
        ("Screen", "a positive result goes to a laboratory; none says that fruit is safe" * bundle.screen),
        ("Method", made.method),
        ("Input", f"{needs.input}, {needs.points} points"),
        ("Wavelengths", _axis(needs.wavelengths)),
        ("Quantity", needs.quantity),
        ("Instruments", ", ".join(needs.instruments) or "unknown"),
        ("Exposure", needs.integration_ms and f"{needs.integration_ms:g} ms"),
        ("Temperature", needs.temperature_c and "{:g} to {:g} °C".format(*needs.temperature_c)),
        ("Scans a fruit", needs.scans_per_fruit),
        ("Cubes", needs.cube and msgspec.json.encode(needs.cube).decode().removeprefix("{}")),
        ("Data", f"{made.data} ({made.data_digest}), {validation.fruit} fruit"),
        ("Cross-validated", figures(validation.figures)),
        ("Test", figures(validation.test_figures)),
        ("Verdict", validation.summary),
        ("Made by", f"Ripelight {made.version}, seed {made.seed}"),
        ("Derived from", made.parent),
        *(("History", entry) for entry in made.history),
    ]
