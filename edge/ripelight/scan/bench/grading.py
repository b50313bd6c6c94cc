"""What stands between a cube's fruit and a model."""

from collections.abc import Sequence

from ripelight.cubes.fruit import ascending_wavelengths
from ripelight.cubes.references import Corrected
from ripelight.cubes.settings import CubeSettings
from ripelight.errors import InputError
from ripelight.model.runtime import Model, Source


def cube_settings(models: Sequence[Model]) -> CubeSettings:
    """Masks are made as they were in training. One cube is masked once, so its models must agree."""
    wanted = {model.bundle.conditions.cube or CubeSettings(): model for model in models}
    if len(wanted) > 1:
        names = " and ".join(model.bundle.name for model in wanted.values())
        raise InputError(f"the models {names} were trained with different cube settings")
    return next(iter(wanted), CubeSettings())


def model_source(source: Corrected, *, real: bool, instrument: str | None = None) -> Source:
    return Source(
        wavelengths=ascending_wavelengths(source.cube),
        quantity=source.quantity,
        instrument=source.cube.instrument or instrument,
        real=real,
        integration_ms=source.cube.integration_ms,
    )
