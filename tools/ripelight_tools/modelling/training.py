"""`train`, and what it gives."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace as changed

from ripelight.errors import InputError
from ripelight.files import check_writable
from ripelight.model.bundle import pack
from ripelight.model.runtime import Model
from ripelight_tools.methods.method import Method
from ripelight_tools.methods.registry import find_method
from ripelight_tools.modelling.inputs import choose_methods, gather, why_no_screen
from ripelight_tools.progress import talking
from ripelight_tools.readers.load import Data
from ripelight_tools.report.predictions import out_of_fold
from ripelight_tools.report.text import describe
from ripelight_tools.training.build import Built, build, save
from ripelight_tools.training.cluster import on_cluster
from ripelight_tools.training.evaluation import evaluate
from ripelight_tools.training.figures import Figures

if TYPE_CHECKING:
    import pandas as pd


@dataclass(repr=False)
class Trained(Built):
    """A validated model. It prints as `ripelight train` does, and shows its report in Jupyter."""

    @property
    def figures(self) -> Figures:
        """Cross-validated."""
        return self.evaluation.figures

    @property
    def test_figures(self) -> Figures:
        """Of the test fruit, as the finished bundle reads them."""
        return Figures(**self.model.bundle.validation.test_figures)

    @property
    def summary(self) -> str:
        """Whether it is fit to use."""
        return self.model.bundle.validation.summary

    @cached_property
    def predictions(self) -> "pd.DataFrame":
        """One row a training fruit, as read by the fit that never saw it."""
        import pandas as pd

        return pd.DataFrame(out_of_fold(self.evaluation))

    def report(self) -> str:
        """As one page of HTML."""
        from ripelight_tools.report.page import training_report  # Matplotlib is slow to load

        return training_report(self)

    def save(self, path: str | Path, *, report: bool = True) -> None:
        """Write the bundle, which takes the file's name, and its report beside it as .html."""
        path = Path(path)
        check_writable(path)
        if path.suffix.lower() == ".html":
            raise InputError(f"{path}: name the bundle, such as M.rlm; the report goes beside it as M.html")
        if self.model.bundle.name != path.stem:
            self.packed = pack(changed(self.model.bundle, name=path.stem))
            self.model = Model.from_bytes(self.packed, path.stem)
        if report:
            save(self.report().encode(), path.with_suffix(".html"))
        save(self.packed, path)

    def __repr__(self) -> str:
        return "\n".join(describe(self))

    def _repr_html_(self) -> str:
        from ripelight_tools.report.page import framed

        return framed(self.report())


def train(
    data: Data,
    target: Any,
    *,
    method: str | Method | None = None,
    recipe: str | Path | None = None,
    row: str | None = None,
    unit: str = "",
    cluster: str | None = None,
    verbose: bool = False,
    **options: Any,
) -> Trained:
    """Fit and validate a model, by default with the method `auto`.

    `data` is whatever `read` takes: paths, a DataFrame, or an array with `wavelengths`. `target` is a
    column's name, or one value a row. The other keywords are those of `read` and the command's options:

    - `fruit`, `group`, `split`, `temperature`: each a column's name, or one value a row
    - `holdout`, `test_share`, `leave_out="season=2025"`: other ways to choose test fruit
    - `classes`, `must_catch`, `miss_rate`, `range=(700, 950)`, `seed`
    """
    with talking(verbose):
        loaded, methods = choose_methods(method, recipe, row)
        chosen, *others = methods or [loaded.method() if loaded else find_method("auto")]
        if others:
            raise InputError("`train` fits one method; `compare` takes several")
        if chosen.baseline:
            raise InputError(f"the row {chosen.name!r} is a baseline for `compare`, and makes no bundle")
        prepared, (chosen,), seed = gather(data, [chosen], loaded, {"target": target, **options})
        if why := why_no_screen(loaded, prepared):
            raise InputError(
                f"{prepared.dataset.source}: {why}; or, for a model that is no screen, give --method in "
                "place of --recipe"
            )
        with on_cluster(cluster):
            evaluation = evaluate(chosen, prepared, seed)
        return Trained(**vars(build(evaluation, prepared.target.name, str(unit or ""))))
