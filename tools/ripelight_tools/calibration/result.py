"""What `validate`, `adjust` and `transfer` give."""

from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from ripelight.errors import InputError
from ripelight.model.runtime import Model
from ripelight_tools.report.groups import Groups
from ripelight_tools.training.build import save
from ripelight_tools.training.figures import Figures

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False, kw_only=True)
class Result:
    """It prints as its command does, and shows a report in Jupyter."""

    title: ClassVar[str]  # of the report
    about: ClassVar[str] = ""  # what its figures are of
    parent: Model
    packed: bytes | None  # the new bundle, or None if there is an objection
    objection: str = ""
    figures: Figures
    by_instrument: dict[str, Figures]
    groups: Groups  # by instrument, and by each column of dates or other origins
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

    def report(self) -> str:
        """As one page of HTML."""
        from ripelight_tools.report.calibration import calibration_report  # Matplotlib is slow to load

        texts = self.summary, self.details
        return calibration_report(
            self.title, self.about, self.parent, self.model, *texts, self.groups, self.rows
        )

    def save(self, path: str | PathLike[str], *, report: bool = True) -> None:
        """Write the new bundle, which keeps its model's name, and the report beside it as .html."""
        if not self.packed:
            raise InputError(f"{path}: no bundle written: {self.objection}")
        if Path(path).suffix.lower() == ".html":
            raise InputError(f"{path}: name the bundle, such as M.rlm; the report goes beside it as M.html")
        save(self.packed, Path(path))
        if report:
            save(self.report().encode(), Path(path).with_suffix(".html"))

    def __repr__(self) -> str:
        return "\n".join([*self.details, self.summary])

    def _repr_html_(self) -> str:
        from ripelight_tools.report.page import framed

        return framed(self.report())
