"""Several models on one scan."""

from collections.abc import Callable, Sequence

from ripelight.lots.calibration import Calibration
from ripelight.model.reading import Reading
from ripelight.model.runtime import Model, Reader, Source
from ripelight.model.white import calibration_shade, check_white
from ripelight.spectra.arrays import Floats
from ripelight.spectra.white import Shade, White


class Grader:
    """With no model it gives no readings, and the device only collects spectra."""

    def __init__(
        self, models: Sequence[Model], temperature: Callable[[], float | None] = lambda: None
    ) -> None:
        self.models = list(models)
        self.shade: Callable[[], Shade | None] = lambda: None  # on a spectrometer's white, as it is now
        self._temperature = temperature
        self._source: Source | None = None
        self._readers: list[Reader] = []
        self.calibrations: list[Calibration] = []  # of the models, as they run on the source

    @property
    def bound(self) -> bool:
        return self._source is not None

    def bind(self, source: Source) -> None:
        """Say where spectra will come from. Raises InputError if a model can never read them."""
        self.use(self.models, source)

    def read(
        self, spectra: Floats, colour: Floats | None = None, white: White | None = None
    ) -> list[Reading]:
        """One fruit: a reading from each model. A cube comes with its `white`."""
        assert self._source
        temperature = self._temperature()
        readings = []
        for reader in self._readers:
            shade = self.shade() or calibration_shade(reader.model.bundle, self._source.instrument, white)
            reading = reader.read(spectra, temperature, colour)
            readings.append(check_white(reading, shade, reader, self._source, spectra, colour))
        return readings

    def refuse(self, code: str, reason: str) -> list[Reading]:
        return [model.refusal(code, reason) for model in self.models]

    def use(self, models: Sequence[Model], source: Source | None) -> None:
        """Another product's models, and the source that its scan settings make, if that is known yet."""
        self._readers = [model.bind(source) for model in models] if source else []
        self.models, self._source = list(models), source
        self.calibrations = [Calibration.of(reader.model) for reader in self._readers]

    def swap(self, models: Sequence[Model]) -> None:
        """Run these from now on. If one cannot read the source, raise InputError and change nothing."""
        self.use(models, self._source)
