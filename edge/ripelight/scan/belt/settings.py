"""The [belt] section. Every distance is along the belt, from the photo-sensor."""

from ipaddress import IPv4Address
from typing import Annotated

import msgspec

from ripelight.errors import InputError
from ripelight.hardware.pins import InputPin, OutputPin
from ripelight.hardware.serial_port import SerialSettings
from ripelight.products.lanes import GradingSettings, LaneName

MOST_VALUES = 8
Distance = Annotated[float, msgspec.Meta(ge=0, le=100_000)]
Length = Annotated[float, msgspec.Meta(ge=10, le=1000)]
Delay = Annotated[float, msgspec.Meta(ge=0, le=2000)]


class EncoderSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pin: InputPin
    """An input with 5 to about 500 pulses a second. It must not chatter at rest."""
    mm_per_pulse: Annotated[float, msgspec.Meta(ge=0.5, le=20)]
    """The belt's travel for each pulse."""


class SetSpeedSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    mm_per_s: Annotated[float, msgspec.Meta(ge=20, le=5000)]
    """The belt's speed."""
    running: InputPin
    """An input from the motor's contactor, without which a stop would go unseen."""
    run_up_s: Annotated[float, msgspec.Meta(ge=0, le=60)] = 2.0
    """The time to reach that speed."""


class GateSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    lane: LaneName
    """The lane that it serves."""
    pin: OutputPin
    """Its output."""
    at_mm: Distance
    """Where it stands."""
    pulse_ms: Annotated[float, msgspec.Meta(ge=1, le=2000)] = 50.0
    """How long it stays open, at most."""
    lead_ms: Delay = 0.0
    """How long it takes to act."""


class PlcSettings(SerialSettings, frozen=True, kw_only=True):
    at_mm: Distance
    """A fruit's line is sent as its middle passes here."""


class ValueSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    target: str
    """A model's target."""
    scale: Annotated[float, msgspec.Meta(gt=0, le=1e6)] = 100.0
    """A number is multiplied by this."""
    classes: list[str] = []
    """A class is sent as its place here, from 1."""


class ModbusSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    listen: str
    """The station's IPv4 address on the PLC's network."""
    port: Annotated[int, msgspec.Meta(ge=1, le=65535)] = 5020
    """For 502, the service needs `CAP_NET_BIND_SERVICE`."""
    at_mm: Distance
    """A verdict is offered as the fruit's middle passes here."""
    lanes: list[LaneName]
    """Every product's lanes, numbered from 1. Leave out the fail-safe lane, which is 0."""
    values: Annotated[list[ValueSettings], msgspec.Meta(max_length=MOST_VALUES)] = []
    """Readings to send with the lane."""
    valid_ms: Annotated[float, msgspec.Meta(ge=10, le=2000)] = 200.0
    """How long a verdict is offered. Allow that long before the first diverter."""
    timeout_s: Annotated[float, msgspec.Meta(ge=0.1, le=10)] = 1.0
    """How long a heartbeat or an acknowledgement may take."""

    def __post_init__(self) -> None:
        try:
            IPv4Address(self.listen)
        except ValueError:
            raise ValueError("`listen` must be this computer's IPv4 address, such as 192.168.10.2") from None
        if len(set(self.lanes)) < len(self.lanes):
            raise ValueError("`lanes` names a lane twice")


class BeltSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    sensor: InputPin
    """The photo-sensor's input, active while a fruit covers it."""
    encoder: EncoderSettings | None = None
    """Give this or `set_speed`."""
    set_speed: SetSpeedSettings | None = None
    """For a belt without an encoder."""
    beam_mm: Distance
    """Where the beam crosses the belt, to within 2 mm."""
    shortest_mm: Length
    """The shortest fruit."""
    longest_mm: Length
    """The longest fruit. It must be under twice the shortest, so that a touching pair shows."""
    bounce_mm: Annotated[float, msgspec.Meta(gt=0, le=50)] = 5.0
    """Shorter blips and gaps at the sensor are ignored."""
    gates: list[GateSettings] = []
    """A list with a table for each gate."""
    plc: PlcSettings | None = None
    """A serial line to a PLC."""
    modbus: ModbusSettings | None = None
    """Modbus TCP, in place of `plc`."""
    feed: OutputPin | None = None
    """An output that lets fruit onto the belt."""
    shutter: OutputPin | None = None
    """An output that keeps light from the detector."""
    standard: OutputPin | None = None
    """An output that swings the white standard into the beam."""
    settle_ms: Delay = 200.0
    """The time that those two take to move."""

    def __post_init__(self) -> None:
        if (self.encoder is None) == (self.set_speed is None):
            raise ValueError("give either `encoder` or `set_speed`")
        if self.plc and self.modbus:
            raise ValueError("give either `plc` or `modbus`")
        if not self.bounce_mm < self.shortest_mm < self.longest_mm < 2 * self.shortest_mm:
            raise ValueError(
                "`shortest_mm` must lie above `bounce_mm`, and `longest_mm` between it and twice it: "
                "two touching fruit are told from one by their length"
            )
        if len({gate.lane for gate in self.gates}) < len(self.gates):
            raise ValueError("two `gates` have the same lane")
        nearest = self.beam_mm + self.longest_mm / 2 + self.bounce_mm
        if any(place <= nearest for place in self.exits_mm):
            raise ValueError(
                f"every `at_mm` must be over {nearest:g}, where a long fruit has only just been scanned"
            )

    @property
    def plc_mm(self) -> float | None:
        """Where a PLC is told, by either link."""
        link = self.plc or self.modbus
        return link.at_mm if link else None

    @property
    def exits_mm(self) -> list[float]:
        """Every place at which a verdict is acted on."""
        return [gate.at_mm for gate in self.gates] + ([self.plc_mm] if self.plc_mm else [])


def check_belt(settings: BeltSettings, grading: GradingSettings, exposure_ms: float | None) -> None:
    if not exposure_ms:
        raise InputError("scan.integration_ms: a belt needs a fixed exposure")
    gated = [gate.lane for gate in settings.gates]
    if grading.fail_safe in gated:
        raise InputError(
            f"belt.gates: {grading.fail_safe!r} is the fail-safe lane, the path with every gate off"
        )
    modbus = settings.modbus
    if modbus and grading.fail_safe in modbus.lanes:
        raise InputError(
            f"belt.modbus.lanes: leave out {grading.fail_safe!r}; the fail-safe lane is always 0"
        )
    for lane in grading.lanes:
        if modbus and lane not in (*modbus.lanes, grading.fail_safe):
            raise InputError(f"grading.rules: the lane {lane!r} has no number; add it to belt.modbus.lanes")
        if lane not in (*gated, grading.fail_safe) and not settings.plc_mm:
            raise InputError(
                f"grading.rules: the lane {lane!r} has no gate in belt.gates, and there is no belt.plc"
            )
