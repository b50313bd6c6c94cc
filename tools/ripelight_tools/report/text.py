"""What `train` prints."""

from collections.abc import Iterator

from ripelight.model.bundle import TEMPERATURE_MARGIN_C, Bundle
from ripelight_tools.methods.method import INT8
from ripelight_tools.training.build import Built
from ripelight_tools.training.figures import Figures
from ripelight_tools.training.scoring import simulated_warning


def quantization_line(built: Built) -> str:
    evaluation = built.evaluation
    label, limit = ("accuracy", "a point of accuracy") if evaluation.confusion else ("RMSE", "5% of RMSE")
    scores = ", ".join(f"{form} {each.show(label.lower())}" for form, each in evaluation.forms.items())
    line = f"Cross-validated {label} on LiteRT: {scores}."
    if evaluation.form == INT8:
        return line
    return f"{line} Plain int8 cost more than {limit}, so the bundle is {evaluation.form}."


def describe(built: Built) -> Iterator[str]:
    bundle, data = built.model.bundle, built.evaluation.data
    validation = bundle.validation
    yield f"Model: {bundle.provenance.method}"
    if built.evaluation.forms:
        yield quantization_line(built)
    yield f"Cross-validation ({validation.fruit} fruit): {built.evaluation.figures}"
    if data.test is not None:
        yield f"Test ({len(data.test.fruit_rows)} fruit): {Figures(**validation.test_figures)}"
    yield validation.summary
    if (needs := bundle.conditions).temperature_c:
        margin = f"over {TEMPERATURE_MARGIN_C:g} °C outside that"
        doubted = "outside that, or with no temperature," if needs.needs_temperature else margin
        coldest, warmest = needs.temperature_c
        yield f"Fruit temperature: {coldest:.3g} to {warmest:.3g} °C. Fruit {doubted} will be uncertain."
    yield from simulated_warning(bundle)


def cautions(built: Built) -> Iterator[str]:
    bundle = built.model.bundle
    if bundle.conditions.quantity != built.evaluation.data.dataset.quantity:
        yield f"The values are percentages, so the model's quantity is {bundle.conditions.quantity}."
    yield from missing_conditions(bundle)


def missing_conditions(bundle: Bundle) -> Iterator[str]:
    """What will stop the bundle from giving ok readings on a real instrument."""
    needs = bundle.conditions
    if bundle.simulated:
        return
    if needs.quantity == "unknown":
        yield "The quantity is unknown, so a real instrument will refuse this bundle: give --quantity."
    elif needs.quantity == "counts" and needs.integration_ms is None:
        yield "The exposure is unknown, so a real instrument will refuse this bundle: give --integration-ms."
    if not needs.instruments:
        yield "The instrument is unknown, so a real one will call its readings uncertain: give --instrument."
