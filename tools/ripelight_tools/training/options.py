"""What to learn and how to test it: the options that `train` and `compare` share."""

from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from ripelight.errors import InputError
from ripelight.settings_file import convert_settings
from ripelight_tools.data.conditions import several


class Options(msgspec.Struct, frozen=True, kw_only=True):
    target: str  # this and the next four name columns
    fruit: str | None = None
    group: str | None = None
    split: str | None = None
    temperature: str | None = None
    classes: bool = False  # the target holds classes, though they look like numbers
    range: tuple[float, float] | None = None  # nm
    holdout: Literal["kennard-stone", "spxy", "random", "none"] | None = None
    test_share: Annotated[float, msgspec.Meta(ge=0.05, le=0.5)] | None = None
    leave_out: tuple[str, ...] = ()  # each COLUMN=VALUE
    must_catch: tuple[str, ...] = ()
    miss_rate: Annotated[float, msgspec.Meta(ge=0, le=0.5)] | None = None
    seed: Annotated[int, msgspec.Meta(ge=0, lt=2**31)] = 0

    def __post_init__(self) -> None:
        if sum(map(bool, (self.split, self.leave_out, self.holdout or self.test_share))) > 1:
            raise InputError(
                "choose the test fruit one way: --split, --leave-out, or --holdout with --test-share"
            )
        if self.holdout == "none" and self.test_share:
            raise InputError("--holdout none leaves no fruit for --test-share")
        columns = {text.partition("=")[0].strip().casefold() for text in self.leave_out}
        if len(columns) > 1 or not all("=" in text for text in self.leave_out):
            raise InputError("--leave-out takes COLUMN=VALUE, such as season=2025, and one column only")


def options_from(keywords: dict[str, Any]) -> Options:
    """From keywords as people write them: NumPy's numbers, and one value where a list may stand."""
    plain = {name: msgspec.to_builtins(value, enc_hook=_plain) for name, value in keywords.items()}
    plain |= {name: several(keywords.get(name)) for name in ("leave_out", "must_catch")}
    return convert_settings({k: v for k, v in plain.items() if v is not None}, Options, Path("options"))


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)
