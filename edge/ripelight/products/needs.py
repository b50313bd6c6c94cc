"""What a set of models needs of a device. Each of these raises InputError if no scan could serve them."""

from collections.abc import Sequence

from ripelight.cubes.settings import CubeSettings
from ripelight.errors import InputError, unknown_name
from ripelight.lots.lot import Specification
from ripelight.model.runtime import Model
from ripelight.products.lanes import GradingSettings, classes_given
from ripelight.spectra.quantity import Quantity, converter


def check_models(models: Sequence[Model], grading: GradingSettings, *, cubes: bool) -> None:
    names = [model.bundle.name for model in models]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f"models: two are named {twice!r}, so their readings could not be told apart")
    grading.check(models)
    if cubes:
        cube_settings(models)
        return
    for model in models:
        if (needs := model.bundle.conditions.input) != "spectrum":
            raise InputError(
                f"model {model.bundle.name}: it needs {needs.removeprefix('spectrum+')} from a hyperspectral "
                "cube, and this device has only a spectrometer"
            )


def check_specification(models: Sequence[Model], specification: Specification) -> None:
    given = {model.bundle.target: classes_given(model) for model in models}
    for target, limits in specification.limits.items():
        if (classes := given.get(target)) is None:
            raise InputError(f"specification.limits: {unknown_name('model with the target', target, given)}")
        if unknown := [name for name in limits.classes if name not in classes]:
            raise InputError(f"specification.limits.{target}: {unknown_name('class', unknown[0], classes)}")
        if classes and (limits.low, limits.high) != (None, None):
            raise InputError(
                f"specification.limits.{target}: it is a class; give `classes`, not `low` or `high`"
            )


def cube_settings(models: Sequence[Model]) -> CubeSettings:
    """Masks are made as they were in training. One cube is masked once, so its models must agree."""
    wanted = {model.bundle.conditions.cube or CubeSettings(): model for model in models}
    if len(wanted) > 1:
        names = " and ".join(model.bundle.name for model in wanted.values())
        raise InputError(f"the models {names} were trained with different cube settings")
    return next(iter(wanted), CubeSettings())


def check_quantity(models: Sequence[Model], measured: Quantity) -> None:
    for model in models:
        try:
            converter(measured, model.bundle.conditions.quantity)
        except InputError as error:
            raise InputError(f"scan.quantity: for {model.bundle.name}, {error}") from error


def fixed_exposure_ms(models: Sequence[Model]) -> float | None:
    """The exposure that the models on raw counts need, since brightness is their signal."""
    needs = {
        model.bundle.name: conditions.integration_ms
        for model in models
        if (conditions := model.bundle.conditions).quantity == "counts" and conditions.integration_ms
    }
    if len(set(needs.values())) > 1:
        listed = ", ".join(f"{name} {milliseconds:g} ms" for name, milliseconds in needs.items())
        raise InputError(f"models: one scan has one exposure, but these need different ones: {listed}")
    return next(iter(needs.values()), None)
