"""What the user says of a file that can be read in several ways."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from ripelight.errors import InputError
from ripelight_tools.data.columns import fold
from ripelight_tools.data.names import listed

Direction = Literal["rows", "columns"]


@dataclass
class Choice:
    """One option's say in one file, which may offer alternatives at several levels."""

    option: str
    wanted: str | int | None = None
    offered: list[str] = field(default_factory=list)
    is_made: bool = False

    def asked(self, names: Sequence[str]) -> int | None:
        """The alternative that the user means: by its name, its number from 1, or a piece of its name."""
        if self.wanted is None or self.is_made:
            return None
        self.offered += names
        wanted, known = fold(str(self.wanted)), [fold(name) for name in names]
        found = [at for at, name in enumerate(known) if name == wanted]
        if not found and wanted.isdecimal():
            found = [at for at in range(len(names)) if str(at + 1) == wanted]
        elif not found:
            found = [at for at, name in enumerate(known) if wanted in name]
        self.is_made = len(found) == 1
        return found[0] if self.is_made else None

    def pick(self, names: Sequence[str], source: str) -> tuple[int, list[str]]:
        """The one asked for, or else the first, with a warning of the others."""
        if len(names) == 1:
            self.is_made |= self.wanted is not None and fold(str(self.wanted)) == fold(names[0])
            return 0, []
        if (at := self.asked(names)) is not None:
            return at, []
        others = listed(f"{name!r} ({n})" for n, name in enumerate(names[1:], 2))
        return 0, [f"{source}: {names[0]!r} was read. Left out {others}; --{self.option} chooses another."]

    def check(self, source: str) -> None:
        """A choice that fits nothing must not pass for having been followed."""
        if self.wanted is not None and not self.is_made and (self.offered or str(self.wanted) != "1"):
            has = f"it has {listed(map(repr, self.offered))}" if self.offered else "it has only one"
            raise InputError(f"{source}: --{self.option} {self.wanted} names no single {self.option}; {has}")


@dataclass(frozen=True)
class Choices:
    sheet: Choice = field(default_factory=lambda: Choice("sheet"))
    part: Choice = field(default_factory=lambda: Choice("part"))  # a block, a variable or a column
    scans_in: Direction | None = None
    compact: bool = False  # a large table's spectra may be float32
