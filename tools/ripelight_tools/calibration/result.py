"""What `validate`, `adjust` and `transfer` give."""

from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ripelight.errors import InputError
from ripelight.model.runtime import Model
from ripelight_tools.training.build import save
from ripelight_tools.training.figures import Figures

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False, kw_only=True)
class Result:
    """It prints as its command does, and shows a report in Jupyter."""

    parent: Model
    packed: bytes | None  # the new bundle, or None if there is an objection
    objection: str = ""
    figures: Figures
    by_instrument: dict[str, Figures]
    rows: list[dict[str, Any]]  # one a fruit
    details: list[str]
    summary: str

    @cached_property
    def model(self) -> Model:
        """The new model, or the given one if there is none."""
        return Model.from_bytes(self.packed, self.parent.bundle.name) if self.packed else self.parent

    @cached_property
    def predictions(self) -> "pd.DataFrame":
        """One row a fruit, as read by a fit that never saw it."""
        import pandas as pd

        return pd.DataFrame(self.rows)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the new bundle, which keeps its model's name."""
        if not self.packed:
            raise InputError(f"{path}: no bundle written: {self.objection}")
        save(self.packed, Path(path))

    def __repr__(self) -> str:
        return "\n".join([*self.details, self.summary])

    def _repr_html_(self) -> str:
        from ripelight_tools.report.calibration import calibration_report  # Matplotlib is slow to load

        return calibration_report(
            self.parent.bundle, self.summary, self.details, self.by_instrument, self.rows
        )
