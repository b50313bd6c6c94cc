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
    mm_per_pulse: Annotated[float, msgspec.Meta(ge=0.5, le=20)]


class SetSpeedSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    mm_per_s: Annotated[float, msgspec.Meta(ge=20, le=5000)]
    running: InputPin  # without it a stop would go unseen, and verdicts would land on other fruit
    run_up_s: Annotated[float, msgspec.Meta(ge=0, le=60)] = 2.0  # until the belt is at speed


class GateSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    lane: LaneName
    pin: OutputPin
    at_mm: Distance
    pulse_ms: Annotated[float, msgspec.Meta(ge=1, le=2000)] = 50.0
    lead_ms: Delay = 0.0  # how long the gate takes to act


class PlcSettings(SerialSettings, frozen=True, kw_only=True):
    at_mm: Distance  # a fruit's line is sent as its middle passes here


class ValueSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    target: str
    scale: Annotated[float, msgspec.Meta(gt=0, le=1e6)] = 100.0  # a number is multiplied by this
    classes: list[str] = []  # a class is given as its place here, from 1


class ModbusSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    listen: str  # no default, since Modbus has no login
    port: Annotated[int, msgspec.Meta(ge=1, le=65535)] = 5020  # 502 needs a privilege that the service lacks
    at_mm: Distance  # a fruit's verdict is offered as its middle passes here
    lanes: list[LaneName]  # numbered from 1; the fail-safe lane is 0
    values: Annotated[list[ValueSettings], msgspec.Meta(max_length=MOST_VALUES)] = []
    valid_ms: Annotated[float, msgspec.Meta(ge=10, le=2000)] = 200.0
    timeout_s: Annotated[float, msgspec.Meta(ge=0.1, le=10)] = 1.0  # for a heartbeat or an acknowledgement

    def __post_init__(self) -> None:
        try:
            IPv4Address(self.listen)
        except ValueError:
            raise ValueError("`listen` must be this computer's IPv4 address, such as 192.168.10.2") from None
        if len(set(self.lanes)) < len(self.lanes):
            raise ValueError("`lanes` names a lane twice")


class BeltSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    sensor: InputPin  # active while a fruit is in front of it
    encoder: EncoderSettings | None = None
    set_speed: SetSpeedSettings | None = None
    beam_mm: Distance
    shortest_mm: Length
    longest_mm: Length
    bounce_mm: Annotated[float, msgspec.Meta(gt=0, le=50)] = 5.0  # shorter blips and gaps are the sensor's
    gates: list[GateSettings] = []
    plc: PlcSettings | None = None
    modbus: ModbusSettings | None = None
    feed: OutputPin | None = None  # on lets fruit onto the belt
    shutter: OutputPin | None = None  # on keeps light from the detector
    standard: OutputPin | None = None  # on swings the attenuating white into the beam
    settle_ms: Delay = 200.0  # for shutter and standard to move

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
