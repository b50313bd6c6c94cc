"""The [emulator] section: with it, a configuration runs on emulated hardware and touches no real device."""

from typing import Annotated, Literal

import msgspec

from ripelight.hardware.ocean_models import find_model


class EmulatorSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    fruit: Literal["pomelo", "melon"]
    spectrometer: str | None = None  # a model; by default a Flame-S for pomelos, and a QE Pro for melons
    # How often a fruit comes, or the emulated operator presses. Unset, a probe is worked from the screen.
    every_s: Annotated[float, msgspec.Meta(ge=0.001, le=3600)] | None = None
    seed: Annotated[int, msgspec.Meta(ge=0)] = 0

    def __post_init__(self) -> None:
        try:
            if self.spectrometer is not None:
                find_model(self.spectrometer)
        except ValueError as error:
            raise ValueError(f"spectrometer: {error}") from None
