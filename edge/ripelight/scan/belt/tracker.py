"""Fruit from the photo-sensor's edges, each known by its place on the belt."""

from collections import deque
from dataclasses import dataclass, field

from ripelight.hardware.pins import Edge
from ripelight.hardware.plc import Verdict
from ripelight.lots.calibration import Calibration
from ripelight.model.reading import Reading
from ripelight.notices import Code, Notice
from ripelight.scan.belt.odometer import Odometer
from ripelight.scan.belt.settings import BeltSettings
from ripelight.scan.cycle import Change
from ripelight.store.records import ScanRecord


@dataclass(eq=False)
class Passing:
    """A fruit on the belt. `front` and `back` are the belt's position as each passed the sensor."""

    front: float
    back: float
    number: int = 0
    problem: Code | None = None  # why it must take the fail-safe lane whatever it reads
    lane: str | None = None  # None until it is graded
    verdict: Verdict | None = None  # once it is on its way to the PLC
    sorted: bool = False  # its lane is final
    scans: list[ScanRecord] = field(default_factory=list)
    readings: list[Reading] = field(default_factory=list)
    calibrations: list[Calibration] = field(default_factory=list)
    refusal: Notice | None = None
    recorded: bool = False  # at a stop, that is before it has gone its way
    afterwards: list[Change] = field(default_factory=list)

    @property
    def middle(self) -> float:
        return (self.front + self.back) / 2

    @property
    def length(self) -> float:
        return self.back - self.front


class Tracker:
    def __init__(self, settings: BeltSettings, odometer: Odometer) -> None:
        self.edges: deque[Edge] = deque()  # appended to from the pins' thread
        self.fruit: deque[Passing] = deque()  # past the sensor, oldest first
        self.arriving: Passing | None = None  # at the sensor, or so near that it may yet prove longer
        self.last_seen = 0.0
        self.unexplained_edges = 0  # in a row, with the belt seemingly not running
        self._settings = settings
        self._odometer = odometer
        self._blocked = False
        self._count = 0

    def advance(self, now: float) -> None:
        odometer = self._odometer
        while self.edges and odometer.settled(self.edges[0].time, now):
            self._take(self.edges.popleft())
        if not self.edges and not self._blocked:
            self._finish(odometer.position(now))

    def lose_track(self) -> None:
        """Whatever is on the belt may not be where it is thought to be."""
        for fruit in (*self.fruit, self.arriving):
            if fruit and not fruit.sorted:
                fruit.problem = fruit.problem or Code.position_lost

    def blocked_for(self, now: float) -> float:
        """How far the belt has run with the sensor covered."""
        return self._odometer.position(now) - self.arriving.front if self.arriving and self._blocked else 0.0

    def _take(self, edge: Edge) -> None:
        position = self._odometer.position(edge.time)
        if edge.active and not self._blocked:
            self._finish(position)
            self.arriving = self.arriving or Passing(position, position)
        elif self.arriving:
            self.arriving.back = position
        self._blocked, self.last_seen = edge.active, edge.time
        if edge.lost and self.arriving:
            self.arriving.problem = Code.position_lost
        # Something moved while the belt seemed not to: a hand, or an encoder that has stopped counting.
        if self._odometer.steady(edge.time):
            self.unexplained_edges = 0
        else:
            self.unexplained_edges += 1
            self.lose_track()

    def _finish(self, position: float) -> None:
        fruit, settings = self.arriving, self._settings
        if not fruit or position - fruit.back < settings.bounce_mm:
            return
        length = fruit.length
        if length >= settings.bounce_mm:
            if not settings.shortest_mm <= length <= settings.longest_mm:
                fruit.problem = fruit.problem or (
                    Code.touching if length > settings.longest_mm else Code.too_short
                )
            fruit.number = self._count = self._count + 1
            self.fruit.append(fruit)
        self.arriving = None
