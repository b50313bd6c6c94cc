"""What a view is given, and what it answers."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar
from urllib.parse import urlencode

from ripelight.csv_output import Rows
from ripelight.errors import InputError
from ripelight.telemetry.messages import Health
from ripelight_tools.fleet.tables import FleetDatabase
from ripelight_tools.office.devices.kinds import device_kinds
from ripelight_tools.office.findings import Findings
from ripelight_tools.office.ledger import Delivery
from ripelight_tools.office.source import Source
from ripelight_tools.office.web.words import Words

T = TypeVar("T")


class Tiles(NamedTuple):
    address: str  # with {z}, {x} and {y}
    credit: str

    @classmethod
    def checked(cls, address: str, credit: str) -> "Tiles":
        if not (
            re.fullmatch(r"https?://[\w.-]+(:\d+)?/\S*", address)
            and all(f"{{{n}}}" in address for n in "zxy")
        ):
            raise InputError("a tile address looks like https://HOST/{z}/{x}/{y}.png")
        return cls(address, credit)


@dataclass(frozen=True)
class Paged(Generic[T]):
    rows: Sequence[T]
    number: int
    of: int


@dataclass(frozen=True)
class Page:
    template: str
    values: Mapping[str, object]
    tables: Mapping[str, Callable[[], Rows]] = field(default_factory=dict)  # that it offers to download
    geojson: Callable[[], object] | None = None


@dataclass(frozen=True)
class Asking:
    view: str
    given: Mapping[str, str]  # the parameters of its address
    words: Words
    source: Source
    db: FleetDatabase
    tiles: Tiles | None

    def __getitem__(self, name: str) -> str:
        return self.given.get(name, "")

    @cached_property
    def by_id(self) -> dict[str, Delivery]:
        """Real and simulated lots alike."""
        return self.source.ledger.read(self.db)

    @cached_property
    def kinds(self) -> set[bool]:
        """Whether there are simulated data, and whether real."""
        return {kind for own in self._device_kinds.values() for kind in own}

    @cached_property
    def healths(self) -> dict[str, Health | None]:
        return self.source.healths(self.db)

    @cached_property
    def _device_kinds(self) -> dict[str, set[bool]]:
        return device_kinds(self.db, self.healths, self._of_lots)

    @cached_property
    def devices(self) -> list[str]:
        """Those with an alarm come first."""
        own = [name for name in self.healths if self.simulated in self._device_kinds[name]]
        return sorted(own, key=lambda name: not ((health := self.healths[name]) and health.alarms))

    @cached_property
    def _of_lots(self) -> frozenset[tuple[str, bool]]:
        return self.source.ledger.kinds if self.by_id else frozenset()

    @cached_property
    def simulated(self) -> bool:
        """A page has the one kind or the other: unless asked, the real, if any real lot has fruit."""
        if len(self.kinds) < 2:
            return True in self.kinds
        if self["data"] in ("real", "simulated"):
            return self["data"] == "simulated"
        return {simulated for _, simulated in self._of_lots} == {True}

    @cached_property
    def deliveries(self) -> list[Delivery]:
        """The newest first, without those that hold no fruit."""
        wanted = self.simulated
        return [d for d in self.by_id.values() if d.simulated == wanted and d.has_fruit]

    @cached_property
    def findings(self) -> Findings:
        return self.source.laboratory.read(self.db, self.by_id)[self.simulated]

    def link(self, view: str, **given: object) -> str:
        return _address(f"/{view}", {"data": self["data"], **given})

    def here(self, **changes: object) -> str:
        return _address(f"/{self.view}", {**self.given, **changes})

    def file(self, name: str) -> str:
        return _address(f"/file/{self.view}/{name}", self.given)

    def paged(self, rows: Sequence[T], size: int = 50) -> Paged[T]:
        last = max(-(-len(rows) // size), 1)
        number = min(max(int(self["page"][:9]), 1), last) if self["page"].isdecimal() else 1
        return Paged(rows[(number - 1) * size : number * size], number, last)


def _address(path: str, given: Mapping[str, object]) -> str:
    return f"{path}?{urlencode({name: value for name, value in given.items() if value})}".removesuffix("?")
