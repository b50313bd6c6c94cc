"""`compare`: methods side by side, on the same folds and the same test fruit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ripelight.csv_output import write_csv
from ripelight.errors import InputError
from ripelight_tools.data.groups import MIN_FRUIT
from ripelight_tools.methods.method import Method
from ripelight_tools.methods.registry import USUAL, find_method
from ripelight_tools.methods.tuning import some_fruit
from ripelight_tools.modelling.inputs import choose_methods, gather, why_no_screen
from ripelight_tools.plugins import Plugin
from ripelight_tools.progress import say, talking
from ripelight_tools.readers.load import Data
from ripelight_tools.recipes import Recipe
from ripelight_tools.report.predictions import out_of_fold
from ripelight_tools.report.tables import Table, as_html, as_text, best, comparison_parts, results_table
from ripelight_tools.training.cluster import on_cluster
from ripelight_tools.training.evaluation import Evaluation, evaluate
from ripelight_tools.training.figures import Figures
from ripelight_tools.training.preparation import TrainingData

if TYPE_CHECKING:
    import pandas as pd

CURVE = (1 / 4, 1 / 2, 3 / 4)


@dataclass(repr=False)
class Comparison:
    """It prints as `ripelight compare` does, and shows the same in Jupyter."""

    evaluations: list[Evaluation] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # why, by method
    curve: list[Evaluation] = field(default_factory=list)
    parts: list[str | Table] = field(default_factory=list)  # what it shows

    @property
    def best(self) -> str:
        """The method with the least cross-validated error."""
        return best(self.evaluations).name

    @property
    def figures(self) -> dict[str, Figures]:
        """Cross-validated, by method."""
        return {each.name: each.figures for each in self.evaluations}

    @property
    def table(self) -> "pd.DataFrame":
        """One row a method, and one for each point of a learning curve."""
        import pandas as pd

        header, *rows = results_table(self.evaluations + self.curve)
        return pd.DataFrame(rows, columns=header).set_index("method")

    @property
    def predictions(self) -> "pd.DataFrame":
        """One row for each method and training fruit, as read by the fit that never saw it."""
        import pandas as pd

        each = [pd.DataFrame({"method": one.name} | out_of_fold(one)) for one in self.evaluations if one.rule]
        return pd.concat(each or [pd.DataFrame()], ignore_index=True)

    def save(self, path: str | Path) -> None:
        """Write the table as CSV."""
        write_csv(Path(path), results_table(self.evaluations + self.curve))

    def __repr__(self) -> str:
        return as_text(self.parts)

    def _repr_html_(self) -> str:
        return as_html(self.parts)


def compare(
    data: Data,
    target: Any,
    *,
    method: str | Method | Sequence[str | Method] | None = None,
    recipe: str | Path | None = None,
    row: str | Sequence[str] | None = None,
    learning_curve: bool = False,
    cluster: str | None = None,
    verbose: bool = False,
    **options: Any,
) -> Comparison:
    """Evaluate several methods, or a recipe's rows. The data and the other keywords are as for `train`."""
    with talking(verbose):
        loaded, methods = choose_methods(method, recipe, row)
        methods = methods or list(loaded.methods.values() if loaded else map(find_method, USUAL))
        prepared, methods, seed = gather(data, methods, loaded, {"target": target, **options})
        found = Comparison()
        try:
            with on_cluster(cluster):
                _evaluate_each(found, methods, loaded.plugin if loaded else None, prepared, seed)
                _conclude(found, methods, loaded, prepared, learning_curve)
        except KeyboardInterrupt:  # minutes of work are worth a look
            done = [results_table(found.evaluations)] if found.evaluations else []
            raise KeyboardInterrupt(as_text(done)) from None
    return found


def _evaluate_each(
    found: Comparison, methods: list[Method], plugin: Plugin | None, data: TrainingData, seed: int
) -> None:
    for number, method in enumerate(methods, 1):
        say(f"[{number}/{len(methods)}] {method.name}")
        try:
            own = plugin.baseline(data, method.baseline) if plugin and method.baseline else data
            found.evaluations.append(evaluate(method, own, seed, once=not method.cross_validate))
        except InputError as error:
            found.skipped[method.name] = str(error)


def _conclude(
    found: Comparison, methods: list[Method], recipe: Recipe | None, data: TrainingData, curve: bool
) -> None:
    notes = [f"Skipped {name}: {why}." for name, why in found.skipped.items()]
    if not found.evaluations:
        raise InputError(" ".join([f"{data.dataset.source}: no row suits this data.", *notes]))
    if why := why_no_screen(recipe, data):
        notes.append(f"No row is a screen: {why}.")
    # A recipe's own method is the one to look at closely.
    named = recipe and recipe.file.train and recipe.method().name
    chosen = best([each for each in found.evaluations if each.name == named] or found.evaluations)
    if curve:
        found.curve += _learning_curve(next(each for each in methods if each.name == chosen.name), chosen)
    found.parts = comparison_parts(data, found.evaluations, notes, chosen, found.curve)
    if recipe:
        if recipe.plugin and recipe.method() in methods:
            found.parts += recipe.plugin.appendix(recipe.method(), data, chosen.seed)
        found.parts = [*filter(None, [recipe.file.title]), *found.parts, *recipe.file.notes]


def _learning_curve(method: Method, whole: Evaluation) -> Iterator[Evaluation]:
    """The same method on growing shares of the training fruit."""
    data, seed, once = whole.data, whole.seed, whole.rule is None
    for share in CURVE:
        if (fruit := len(set(data.train.fruit[some_fruit(data.train, share, seed)]))) >= MIN_FRUIT:
            yield evaluate(replace(method, name=f"{fruit} fruit"), data, seed, once=once, share=share)
    yield replace(whole, name=f"{len(data.train.fruit_rows)} fruit")
