"""What stands between a cube's fruit and a model."""

from ripelight.cubes.fruit import ascending_wavelengths
from ripelight.cubes.references import Corrected
from ripelight.model.runtime import Source


def model_source(source: Corrected, *, real: bool, instrument: str | None = None) -> Source:
    return Source(
        wavelengths=ascending_wavelengths(source.cube),
        quantity=source.quantity,
        instrument=source.cube.instrument or instrument,
        real=real,
        integration_ms=source.cube.integration_ms,
    )
