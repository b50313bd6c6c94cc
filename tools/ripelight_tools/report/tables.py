"""What `compare` shows, as text or as HTML."""

from collections.abc import Sequence
from html import escape
from math import ceil, isnan, log10
from statistics import median
from textwrap import shorten

from tabulate import tabulate

from ripelight_tools.chemometrics.metrics import Confusion
from ripelight_tools.training.evaluation import Evaluation
from ripelight_tools.training.figures import LABELS
from ripelight_tools.training.preparation import TrainingData

Table = list[list[object]]  # the header first
NO_SKILL = "no better than guessing"
WIDEST = 72  # characters in a cell on the screen


def best(evaluations: Sequence[Evaluation]) -> Evaluation:
    """By the folds, so that the test fruit play no part in any choice."""
    return min(evaluations, key=lambda each: each.figures.loss)


def _figures(each: Evaluation) -> dict[str, float]:
    """Figures that do not name their part are of the test fruit, or of the folds if there are none."""
    fitted, folds, test = each.fitted, each.figures, each.test
    if each.confusion:
        found = {"calibration": fitted.accuracy, "CV": folds.accuracy, "test": test.accuracy}
        for part, figures in (("CV", folds), ("test", test)):
            found |= {f"{part} missed": figures.miss_rate, f"{part} false alarms": figures.false_alarms}
    else:
        found = {}
        for part, figures in (("C", fitted), ("CV", folds), ("P", test)):
            found |= {f"RMSE{part}": figures.rmse, f"R2{part.lower()}": figures.r2}
    others = ("kappa", "precision", "recall", "f1", "specificity", "bias", "slope", "sep", "rpd")
    return found | {LABELS.get(name, name): getattr(test if test.given() else folds, name) for name in others}


def results_table(evaluations: Sequence[Evaluation]) -> Table:
    figures = [
        {name: value for name, value in _figures(each).items() if not isnan(value)} for each in evaluations
    ]
    shown = [name for name in _figures(evaluations[0]) if any(name in own for own in figures)]
    table: Table = [["method", *shown, "seconds", "model"]]
    for each, own in zip(evaluations, figures, strict=True):
        model = each.description if each.skilled else f"{NO_SKILL} ({each.description})"
        if each.rule is None:  # the others' seconds are of six fits
            model = f"fitted once: {model}"
        table.append([each.name, *map(own.get, shown), round(each.seconds), model])
    return table


def class_table(confusion: Confusion, classes: Sequence[str]) -> Table:
    figures = confusion.by_class()
    header: list[object] = ["true class", *(f"as {name}" for name in classes)]
    return [
        header + [LABELS.get(name, name) for name in figures],
        *(
            [name, *confusion.counts[number].tolist(), *(float(each[number]) for each in figures.values())]
            for number, name in enumerate(classes)
        ),
    ]


def comparison_parts(
    data: TrainingData, done: list[Evaluation], notes: list[str], chosen: Evaluation, curve: list[Evaluation]
) -> list[str | Table]:
    tested = "" if data.test is None else f", {len(data.test.fruit_rows)} to test on"
    parts: list[str | Table] = [
        f"{data.target.name}: {len(data.train.fruit_rows)} fruit to calibrate and cross-validate on{tested}.",
        *["The first figures are accuracies."] * bool(data.train.classes),
        *["The fruit are simulated: these figures say nothing about real ones."] * data.dataset.simulated,
        results_table(done),
        *notes,
    ]
    if not any(each.skilled for each in done):
        parts.append(f"Every method here is {NO_SKILL}.")
    elif sum(each.rule is not None for each in done) > 1:
        parts.append(
            f"Best of those cross-validated: {best(done).name}. Being picked flatters its figure a little."
        )
    for each in {each.name: each for each in (chosen, best(done))}.values():
        if each.confusion:
            judged = "the folds" if each.data.test is None else "the test fruit"
            parts += [f"{each.name}, on {judged}:", class_table(each.confusion, data.train.classes)]
    return [*parts, f"Learning curve of {chosen.name}:", results_table(curve)] if curve else parts


def _decimals(column: Sequence[object]) -> str:
    """The format that gives a column's typical figure three digits."""
    sizes = [abs(cell) for cell in column if isinstance(cell, float) and abs(cell) > 1e-9] or [1]
    return f".{max(0, 3 - ceil(log10(median(sizes))))}f"


def _show(table: Table, style: str) -> str:
    formats = [_decimals(column) for column in zip(*table[1:], strict=True)]
    cells = [[shorten(cell, WIDEST) if isinstance(cell, str) else cell for cell in row] for row in table]
    return str(tabulate(cells, "firstrow", style, formats, disable_numparse=[0]))


def as_text(parts: Sequence[str | Table]) -> str:
    """As Markdown."""
    return "\n".join(
        part if isinstance(part, str) else f"\n{_show(part, 'github')}\n" for part in parts
    ).strip()


def as_html(parts: Sequence[str | Table]) -> str:
    return "\n".join(
        f"<p>{escape(part)}</p>" if isinstance(part, str) else _show(part, "html") for part in parts
    )
