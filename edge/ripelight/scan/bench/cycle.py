"""The cycle of the hyperspectral bench: each cube in a folder is graded once, however often we restart."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ripelight.cubes.envi import cube_name, find_header, open_cube
from ripelight.cubes.fruit import Fruit, NoFruit, measure
from ripelight.cubes.references import Corrected
from ripelight.cubes.settings import CubeSettings
from ripelight.errors import InputError
from ripelight.model.reading import Reading
from ripelight.model.runtime import Source
from ripelight.notices import Code, notice
from ripelight.products.lanes import GradingSettings
from ripelight.products.needs import cube_settings
from ripelight.scan.bench.folder import CubeFolder, Entry, ends_blank, identity, stamp
from ripelight.scan.bench.grading import model_source
from ripelight.scan.bench.settings import BenchSettings
from ripelight.scan.cycle import Change, CycleCommand
from ripelight.scan.device import Device
from ripelight.spectra.white import White
from ripelight.status import Spectrum
from ripelight.store.database import reading
from ripelight.store.queries import has_source
from ripelight.store.records import ScanRecord, Setup

_LOOK_S = 0.5
_RETRY_S = 5.0
_PATIENCE_S = 30.0  # a camera may pause this long in the middle of a cube before that is a fault


def _storable(text: str) -> str:
    """A file's name need not be UTF-8. SQLite and JSON take no other, so its odd bytes are spelt out."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")


class _Unfinished(InputError):
    """The camera may still be writing."""


@dataclass(frozen=True)
class _Tray:
    name: str
    source: Source
    white: White | None
    identity: str
    fruit: list[tuple[str, Fruit | None]]  # those not stored yet, with their identities; None if it is empty


class BenchCycle:
    def __init__(
        self, settings: BenchSettings, grading: GradingSettings, device: Device, data_dir: Path
    ) -> None:
        self.grading = grading
        self._settings, self._device, self._data_dir = settings, device, data_dir
        references = [find_header(path) or path for path in (settings.white, settings.dark) if path]
        self._folder = CubeFolder(settings.folder, references, settings.settle_s)
        self._ready: deque[Entry] = deque()
        self._work: tuple[Entry, Future[_Tray | None]] | None = None
        self._recorded: deque[str] = deque(maxlen=1000)  # these may not have reached the database yet
        self._changes: deque[tuple[set[Path], Change]] = deque()  # each after these cubes
        self._rest_until = 0.0
        cube_settings(device.grader.models)

    @property
    def busy(self) -> bool:
        return self._work is not None

    def handle(self, command: CycleCommand) -> None:
        """The camera takes the pictures, so a press has nothing to start."""

    def in_turn(self, change: Change) -> None:
        """Cubes that are in the folder by now belong to the lot and the product before."""
        self._rest_until = 0.0
        self._look()
        self._changes.append((self._ungraded(), change))
        self._make_changes()

    def close(self) -> None:
        """A cube in hand is not stored, and so is graded after the next start."""
        for _, change in self._changes:
            change.after_recording()

    def _ungraded(self) -> set[Path]:
        entries = self._folder.entries.values()
        return {
            entry.header for entry in entries if entry.stamp and entry.due is not None and not entry.fault
        }

    def _make_changes(self) -> None:
        while self._changes and not self.busy and not self._changes[0][0] & self._ungraded():
            self._changes.popleft()[1].make()
        self._device.status.lot_waits = bool(self._changes)

    def step(self) -> float:
        device = self._device
        self._make_changes()
        if obstacle := device.obstacle():
            device.status.prompt = obstacle
            return _LOOK_S
        if self._work is None:
            if not self._ready:
                self._look()
            if self._changes:
                self._ready = deque(entry for entry in self._ready if entry.header in self._changes[0][0])
            if not self._ready:
                device.status.prompt = notice(Code.bench_waiting, folder=str(self._settings.folder))
                return _LOOK_S
            entry = self._ready.popleft()
            device.status.prompt = notice(Code.bench_reading, name=_storable(entry.header.name))
            self._work = entry, self._start(lambda: self._read(entry, cube_settings(device.grader.models)))
        entry, future = self._work
        if not future.done():
            return _LOOK_S
        self._work = None
        try:
            if stamp(entry.header) == entry.stamp:  # else it changed as we read it, and comes round again
                if tray := future.result():
                    self._grade(tray)
                entry.due, entry.fault = None, ""
        except (InputError, OSError, MemoryError) as error:
            waited = device.clock.monotonic() - entry.since
            entry.due = device.clock.monotonic() + max(_RETRY_S, min(waited / 10, 60))
            if not isinstance(error, _Unfinished) or waited >= _PATIENCE_S:
                memory = isinstance(error, MemoryError)
                entry.fault = f"{entry.header}: too little memory" if memory else str(error)
        return 0.0

    def _look(self) -> None:
        clock, alarms = self._device.clock, self._device.alarms
        if (began := clock.monotonic()) < self._rest_until:
            return
        try:
            in_hand = self._work and self._work[0]
            self._ready = deque(entry for entry in self._folder.look(began) if entry is not in_hand)
            alarms.clear(Code.cube_folder)
        except (InputError, OSError) as error:
            alarms.set(notice(Code.cube_folder, cause=_storable(str(error))))
        # A folder of many thousands must not keep the processor busy.
        self._rest_until = clock.monotonic() + 10 * (clock.monotonic() - began)
        if faults := [entry.fault for entry in self._folder.entries.values() if entry.fault]:
            alarms.set(notice(Code.cube_unusable, count=len(faults), cause=_storable(faults[0])))
        else:
            alarms.clear(Code.cube_unusable)

    def _start(self, work: Callable[[], _Tray | None]) -> Future[_Tray | None]:
        """A large cube takes longer than the watchdog allows a step, so a thread reads it."""
        future: Future[_Tray | None] = Future()

        def run() -> None:
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)
            self._device.wake()

        if self._device.clock.virtual:
            run()
        else:
            threading.Thread(target=run, name="cube", daemon=True).start()
        return future

    def _read(self, entry: Entry, settings: CubeSettings) -> _Tray | None:
        try:
            cube = open_cube(entry.header)
        except InputError as error:
            raise _Unfinished(str(error)) from error
        if ends_blank(cube) and self._device.clock.monotonic() - entry.since < _PATIENCE_S - _RETRY_S:
            raise _Unfinished
        path = entry.header.relative_to(self._settings.folder).with_name(cube_name(entry.header))
        name = _storable(path.as_posix())
        whole = identity(cube, name)
        with reading(self._data_dir) as db:
            if whole in self._recorded or has_source(db, whole):
                return None
        corrected = Corrected(cube, self._settings.white, self._settings.dark)
        source = model_source(corrected, real=not cube.simulated, instrument=self._settings.instrument)
        for model in self._device.grader.models:
            model.bind(source)  # fail before the long part
        try:
            found: list[Fruit | None] = [*measure(corrected, settings, name)]
        except NoFruit:
            found = [None]
        # The last fruit carries the cube's own identity, so a tray cut short by a power cut is finished.
        identities = [*(f"{whole}#{number}" for number in range(1, len(found))), whole]
        with reading(self._data_dir) as db:
            left = [(key, one) for key, one in zip(identities, found, strict=True) if not has_source(db, key)]
        return _Tray(name, source, corrected.white_light(), whole, left)

    def _grade(self, tray: _Tray) -> None:
        device, source = self._device, tray.source
        device.grader.bind(source)
        # Without wavelengths, bands are stored by their numbers.
        bands = next((one.spectra.shape[1] for _, one in tray.fruit if one), 0)
        axis = np.arange(1.0, bands + 1) if source.wavelengths is None else source.wavelengths
        setup = Setup(
            instrument=source.instrument or "",
            wavelengths=axis,
            quantity=source.quantity,
            integration_ms=source.integration_ms,
        )
        graded: list[tuple[str, Fruit | None, list[ScanRecord], list[Reading]]] = []
        for key, one in tray.fruit:
            problem = None
            if one is None or one.saturated:
                problem = notice(Code.cube_saturated if one else Code.cube_no_fruit)
                graded.append((key, one, [], device.grader.refuse(problem.code, problem.text)))
            else:
                colours = [None] * len(one.spectra) if one.colour is None else one.colour
                scans = [
                    ScanRecord(setup=setup, spectrum=spectrum, colour=colour)
                    for spectrum, colour in zip(one.spectra, colours, strict=True)
                ]
                graded.append((key, one, scans, device.grader.read(one.scans, one.colour, tray.white)))
                device.status.spectrum = Spectrum(axis, one.spectra.mean(axis=0), source.quantity)
            device.status.problem = problem
        device.status.instrument, device.status.emulated = source.instrument or "camera", not source.real
        for key, one, scans, readings in graded:
            lane = self.grading.lane(readings) if self.grading.rules else ""
            device.record(scans, readings, lane, one.name if one else tray.name, source=key)
        self._recorded.append(tray.identity)
