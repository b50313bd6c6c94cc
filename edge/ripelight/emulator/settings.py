"""The [emulator] section: with it, a configuration runs on emulated hardware and touches no real device."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec

from ripelight.hardware.ocean_models import find_model


class EmulatorSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    fruit: Literal["pomelo", "melon"] | None = None
    """The simulated fruit. A belt carries only pomelos."""
    spectra: Path | None = None
    """A CSV of your own spectra, in place of `fruit`."""
    targets: tuple[str, ...] = ()
    """The columns of `spectra` that hold laboratory values."""
    laboratory: Path | None = None
    """A CSV that gets each stored fruit's true values."""
    spectrometer: str | None = None
    """The Ocean Optics model to emulate."""
    every_s: Annotated[float, msgspec.Meta(ge=0.001, le=3600)] | None = None
    """The time between emulated presses, or between fruit on the belt."""
    seed: Annotated[int, msgspec.Meta(ge=0)] = 0
    """The same seed gives the same fruit."""

    def __post_init__(self) -> None:
        if (self.fruit is None) == (self.spectra is None):
            raise ValueError('fruit: give either this, as "pomelo" or "melon", or `spectra`')
        if self.spectra and self.spectrometer:
            raise ValueError("spectrometer: `spectra` are played as their own instrument recorded them")
        if bool(self.targets) != bool(self.spectra and self.laboratory):
            raise ValueError(
                "targets: these name the columns of `spectra` that go to `laboratory`; give all three"
            )
        try:
            if self.spectrometer is not None:
                find_model(self.spectrometer)
        except ValueError as error:
            raise ValueError(f"spectrometer: {error}") from None
