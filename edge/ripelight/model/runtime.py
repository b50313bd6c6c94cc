"""Running a bundle: spectra in, readings out. Training scores its bundles with this code too."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import isclose, isfinite
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from msgspec.structs import asdict, replace

from ripelight.errors import InputError
from ripelight.model.bundle import MAX_BYTES, Adjustment, Bundle, Conditions, unpack
from ripelight.model.guard import DOUBT
from ripelight.model.predictors import blend
from ripelight.model.reading import SUSPECTED, Reading, ReadingStatus
from ripelight.notices import Code
from ripelight.spectra.arrays import Floats, Ints
from ripelight.spectra.axis import resampler
from ripelight.spectra.quantity import Quantity, converter


@dataclass(frozen=True, kw_only=True)
class Source:
    """Where spectra come from."""

    wavelengths: Floats | None
    quantity: Quantity
    instrument: str | None = None  # the serial number; None for the emulator
    real: bool = False  # a physical instrument, live
    integration_ms: float | None = None


@dataclass(frozen=True)
class Model:
    bundle: Bundle
    digest: str

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        path = Path(path)
        try:
            with path.open("rb") as file:
                return cls.from_bytes(file.read(min(path.stat().st_size, MAX_BYTES)), str(path))
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from error

    @classmethod
    def from_bytes(cls, data: bytes, where: str) -> Self:
        try:
            bundle = unpack(data)
            checks = bundle.checks
            scores = blend(bundle.members, checks.rows)
            parts: list[Bundle | Adjustment] = [bundle, *bundle.adjustments.values()]
            for part in parts:
                part.guard.judge(checks.rows, scores)
                part.rule.decide(scores, bundle.classes)
            agrees = np.allclose(scores, checks.scores, rtol=0, atol=checks.tolerance)
        except InputError as error:
            raise InputError(f"{where}: {error}") from error
        except ImportError as error:
            raise InputError(f"{where}: LiteRT does not load ({error}); reinstall ai-edge-litert") from error
        except Exception as error:  # zip, JSON, NumPy and LiteRT each have their own
            raise InputError(f"{where}: damaged, or not a Ripelight bundle ({error})") from error
        if not agrees:
            raise InputError(f"{where}: wrong answers to its own test inputs; it or the runtime is damaged")
        return cls(bundle, hashlib.sha256(data).hexdigest()[:16])

    def on(self, instrument: str | None) -> Self:
        """The model as it runs on one instrument: with the adjustment for it, if there is one."""
        if not (adjustments := self.bundle.adjustments):
            return self
        parts = asdict(adjustments[instrument]) if instrument in adjustments else {}
        return type(self)(replace(self.bundle, adjustments={}, **parts), self.digest)

    def bind(self, source: Source) -> "Reader":
        """Prepare to read from one source, or say why that can never work."""
        try:
            return Reader(self, source)
        except InputError as error:
            raise InputError(f"model {self.bundle.name}: {error}") from error

    def reading(self, status: ReadingStatus, **fields: Any) -> Reading:
        bundle = self.bundle
        return Reading(
            model=bundle.name,
            bundle=self.digest,
            target=bundle.target,
            unit=bundle.unit,
            simulated=bundle.simulated,
            status=status,
            **fields,
        )

    def refusal(self, code: str, reason: str) -> Reading:
        return self.reading("refused", code=code, reason=reason)

    def doubted(self, reading: Reading, code: str) -> Reading:
        value = SUSPECTED if self.bundle.screen else reading.value  # doubt never counts as clean
        return replace(reading, status="uncertain", value=value, code=code, reason=Code[code].value)


def _check_source(bundle: Bundle, source: Source) -> None:
    needs = bundle.conditions
    if source.real and bundle.simulated:
        raise InputError("it was trained on simulated fruit, so it never runs on a real instrument")
    if source.real and needs.quantity == "unknown":
        raise InputError("its quantity is unknown; train it again with --quantity")
    if needs.quantity != "counts":
        return
    if source.real and needs.integration_ms is None:
        raise InputError("it reads counts at an unknown exposure; train it again with --integration-ms")
    wanted, given = needs.integration_ms, source.integration_ms
    if wanted and given and not isclose(wanted, given, rel_tol=1e-3):
        raise InputError(f"it reads counts exposed for {wanted:g} ms, not {given:g} ms")


def _onto_axis(needs: Conditions, wavelengths: Floats | None) -> Callable[[Floats], Floats]:
    if needs.wavelengths is not None and wavelengths is not None:
        return resampler(wavelengths, needs.wavelengths)

    def same_points(values: Floats) -> Floats:
        if values.shape[-1] != needs.points:
            raise InputError(
                f"the model needs {needs.points} points and the spectra have {values.shape[-1]}; "
                "without wavelengths on both sides they cannot be resampled"
            )
        return values

    if wavelengths is not None:
        same_points(wavelengths)
    return same_points


class Reader:
    """A model bound to one source of spectra."""

    def __init__(self, model: Model, source: Source) -> None:
        self.model = model.on(source.instrument)
        bundle, needs = self.model.bundle, model.bundle.conditions
        _check_source(bundle, source)
        self._convert = converter(source.quantity, needs.quantity)
        self._resample = _onto_axis(needs, source.wavelengths)
        comparable = source.real or model.bundle.adjustments or (source.instrument and needs.instruments)
        self.standing_doubt = ""
        if not bundle.validation.skilled:
            self.standing_doubt = "no_skill"
        elif comparable and source.instrument not in needs.instruments:
            self.standing_doubt = "other_instrument"

    def read(
        self, scans: Floats, temperature_c: float | None = None, colour: Floats | None = None
    ) -> Reading:
        """One fruit, from its scans: (scans, points), or (scans, bands, height, width) for images."""
        return self._decide(*self._evaluate(scans, colour), temperature_c)

    def read_many(
        self,
        scans: Floats,
        fruit: Sequence[Ints],
        temperatures: Sequence[float | None] | None = None,
        colour: Floats | None = None,
    ) -> list[Reading]:
        """Many fruit at once; `fruit` holds the row numbers of each."""
        scores, codes = self._evaluate(scans, colour)
        return [
            self._decide(scores[rows], [codes[row] for row in rows], temperature)
            for rows, temperature in zip(fruit, temperatures or [None] * len(fruit), strict=True)
        ]

    def rows(self, scans: Floats, colour: Floats | None = None) -> Floats:
        """Scans as the model takes them: on its axis, in its quantity, one flat row each."""
        needs = self.model.bundle.conditions
        if scans.shape[2:] != needs.image_shape:
            kinds = "images from a hyperspectral cube" if needs.image_shape else "spectra"
            raise InputError(f"model {self.model.bundle.name}: it reads {kinds}")
        rows = self._convert(self._resample(np.asarray(scans, dtype=float).swapaxes(1, -1)))
        rows = rows.swapaxes(1, -1).reshape(len(scans), -1)
        if needs.input != "spectrum+colour":
            return rows
        if colour is None:
            raise InputError(f"model {self.model.bundle.name}: it needs colour, which comes from cubes")
        return np.hstack([rows, np.atleast_2d(colour)])

    @np.errstate(all="ignore")  # the guard refuses whatever is not finite
    def _evaluate(self, scans: Floats, colour: Floats | None) -> tuple[Floats, list[str]]:
        bundle = self.model.bundle
        rows = self.rows(scans, colour)
        scores = blend(bundle.members, rows)
        codes = bundle.guard.judge(rows, scores)
        if bundle.conditions.image_shape:
            from ripelight.cubes.source_images import fault

            codes = [fault(scan) or code for code, scan in zip(codes, scans, strict=True)]
        totals = scores.sum(axis=1).tolist()
        return scores, [
            code if isfinite(total) or code not in ("", DOUBT) else "not_finite"
            for code, total in zip(codes, totals, strict=True)
        ]

    def _decide(self, scores: Floats, codes: list[str], temperature_c: float | None) -> Reading:
        model, bundle = self.model, self.model.bundle
        if refusals := [code for code in codes if code not in ("", DOUBT)]:
            # A bad point must not hide a positive one.
            usable = scores[[code in ("", DOUBT) for code in codes]]
            if not (bundle.screen and len(usable) and bundle.rule.decide(usable, bundle.classes).plausible):
                return model.refusal(refusals[0], Code[refusals[0]].value)
            scores = usable
        value, low, high, plausible, doubt = bundle.rule.decide(scores, bundle.classes)
        doubt = (
            self.standing_doubt
            or bundle.conditions.temperature_doubt(temperature_c)
            or (DOUBT if DOUBT in codes else doubt)
        )
        reading = model.reading("ok", value=value, low=low, high=high, plausible=plausible)
        return model.doubted(reading, doubt) if doubt else reading
