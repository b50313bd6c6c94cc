"""The report: one HTML file that needs nothing beside it."""

import base64
import io
from html import escape
from math import isnan
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from ripelight.csv_output import EXCEL_MARK, Rows, write_rows
from ripelight.model.decision import Interval
from ripelight.spectra.arrays import Floats
from ripelight_tools.data.columns import origin_cells
from ripelight_tools.data.names import natural_key
from ripelight_tools.data.samples import Samples
from ripelight_tools.report import evidence, latent, outlook, plots
from ripelight_tools.report.groups import group_tables
from ripelight_tools.report.predictions import out_of_fold_rows
from ripelight_tools.report.text import cautions, quantization_line
from ripelight_tools.training.build import Built
from ripelight_tools.training.cluster import one_thread
from ripelight_tools.training.figures import LABELS, Figures, confusion
from ripelight_tools.training.scoring import simulated_warning

DIRECTIONS = {"slope": "slope of measured on predicted", "bias": "bias, predicted less measured"}
Shown = tuple[str, plots.Picture, str]  # with its heading and its note


def _figure_table(built: Built) -> tuple[list[str], list[list[str]]]:
    data, validation = built.evaluation.data, built.model.bundle.validation
    sets = {f"Cross-validation, {validation.fruit} fruit": built.evaluation.figures}
    if data.test is not None:
        sets[f"Test, {len(data.test.fruit_rows)} fruit"] = Figures(**validation.test_figures)
    sets["Calibration (fitted, so flattering)"] = built.evaluation.fitted
    rows = []
    for name in dict.fromkeys(name for figures in sets.values() for name in figures.given()):
        cells = [figures.show(name) for figures in sets.values()]
        if name == "rmse":
            kinds = ["RMSECV", *["RMSEP"] * (data.test is not None), "RMSEC"]
            cells = [f"{cell} ({kind})" if cell else "" for cell, kind in zip(cells, kinds, strict=True)]
        rows.append([(LABELS | DIRECTIONS).get(name, name), *cells])
    return list(sets), rows


def _slope_line(built: Built) -> str:
    slope, errors = built.evaluation.figures.slope, built.evaluation.errors
    if not errors or isnan(slope):
        return ""
    if abs(slope - 1) < 0.05:
        meaning = "a difference between two readings is about that between the fruit"
    else:
        meaning = f"readings {'understate' if slope > 1 else 'overstate'} how far a fruit is from the mean"
    return (
        f"The slope of {slope:.3f} is that of measured on predicted: {meaning}. The plot below runs the "
        f"other way, predicted on measured, with a slope of {errors.slope:.3f}."
    )


def _names(built: Built, samples: Samples) -> list[str]:
    return [built.evaluation.data.names[samples.fruit[rows[0]]] for rows in samples.fruit_rows]


def _number_plots(built: Built, rule: Interval) -> list[Shown]:
    data, scores = built.evaluation.data, built.evaluation.held_out
    train, test, target = data.train, data.test, data.target.name
    held_out = plots.Dots(train.fruit_mean(train.y), train.fruit_mean(scores[:, 0]), _names(built, train))
    points = {"cross-validation": held_out}
    if test is not None:
        values = np.array([reading.value for reading in built.test_readings], dtype=float)
        points["test"] = plots.Dots(test.fruit_mean(test.y), values, _names(built, test))
    return [
        ("Predicted against measured", plots.predicted(points, target), ""),
        ("Residuals", plots.residuals(points, target, rule.half_widths[-1]), ""),
    ]


def _shades(built: Built, fruit: Samples) -> tuple[str, list[str], list[str]]:
    """What colours the scores: its name, each fruit's kind, and the kinds in order."""
    data = built.evaluation.data
    if fruit.classes:
        return data.target.name, [fruit.classes[label] for label in fruit.labels], list(fruit.classes)
    if cells := data.labels.get(data.days.column):
        days = np.array(origin_cells(data.days.column, cells))[np.unique(data.train.fruit)].tolist()
        if len(set(days)) <= 2 * len(plots.COLOURS):
            return data.days.column, days, sorted(set(days), key=natural_key)
    thirds = ["low", "middle", "high"]
    return (
        data.target.name,
        [thirds[at] for at in np.digitize(fruit.y, np.quantile(fruit.y, [1 / 3, 2 / 3]))],
        thirds,
    )


def _parted(x: Floats, y: Floats, names: list[str], kinds: list[str], order: list[str]) -> plots.Points:
    rows = {kind: np.flatnonzero(np.array(kinds) == kind) for kind in order}
    return {
        kind: plots.Dots(x[own], y[own], [names[at] for at in own]) for kind, own in rows.items() if len(own)
    }


def _latent_plots(built: Built, view: latent.Latent, suspects: set[str]) -> list[Shown]:
    samples, figures = built.evaluation.data.train, built.evaluation.figures
    names, (shade, *kinds) = _names(built, samples), _shades(built, view.fruit)
    scores = _parted(view.scores[:, 0], view.scores[:, 1], names, kinds[0], kinds[1])
    marks = ["fruit", "suspected outlier"]
    influence = _parted(view.t2, view.q, names, [marks[name in suspects] for name in names], marks)
    if samples.classes:
        error = (
            "share classed wrongly",
            1 - confusion(samples, built.evaluation.held_out).figures()["accuracy"],
        )
    else:
        error = "RMSE", figures.rmse
    centres, weights, own = latent.coefficients(built.model.bundle.members, samples, view)
    result = "that class likelier" if samples.classes else "the reading higher"
    whose = (
        "The bundle's own, at the mean spectrum" if own else "Of the plain PLS model, on its treated spectra"
    )
    return [
        (
            "Scores",
            plots.scatter(scores, "PLS component 1", "PLS component 2", shade),
            "This and the next two come from a plain PLS model of each fruit's mean spectrum. "
            "Fruit that lie close together have like spectra.",
        ),
        (
            "Influence",
            plots.scatter(
                influence, f"Hotelling's T², on {view.components} components", "residual spectrum, Q"
            ),
            "A fruit far to the right pulls hard on the model. One high up has what the others lack.",
        ),
        (
            "Error against components",
            plots.components(view.held_out_error, view.fitted_error, view.components, *error),
            "Past the ring, more components mostly learn noise. Being picked flatters that point.",
        ),
        (
            "Signed coefficients",
            plots.coefficients(samples, centres, weights),
            f"{whose}. Above zero, a higher value at that wavelength makes {result}.",
        ),
    ]


@one_thread()
def training_report(built: Built) -> str:
    bundle, samples = built.model.bundle, built.evaluation.data.train
    seconds, outliers = evidence.latency(built.model, samples), evidence.outliers(built)
    view = latent.look(built.evaluation)
    pictures = _number_plots(built, bundle.rule) if isinstance(bundle.rule, Interval) else []
    pictures += _latent_plots(built, view, {each.name for each in outliers})
    rows = 64 if seconds < 0.002 * bundle.conditions.scans_per_fruit else 4  # a big network gets fewer
    importance = plots.importance(samples, *evidence.importance(bundle.members, samples, rows))
    pictures += [
        ("Spectra", plots.spectra(samples, bundle.target, bundle.conditions.quantity), ""),
        ("The wavelengths that matter", importance, ""),
    ]
    return render(
        "report.html",
        title="calibration",
        bundle=bundle,
        digest=built.model.digest,
        warnings=[*simulated_warning(bundle), *built.evaluation.data.notes, *cautions(built)],
        figures=_figure_table(built),
        slope=_slope_line(built),
        table=download(out_of_fold_rows(built.evaluation)),
        parts=outlook.error_parts(bundle),
        advice=list(outlook.advice(bundle, view)),
        pictures=pictures,
        confusion=confusion(samples, built.evaluation.held_out) if samples.classes else None,
        groups=group_tables(evidence.errors_by_group(built)),
        outliers=outliers,
        quantization=quantization_line(built) if built.evaluation.forms else "",
        kilobytes=len(built.packed) / 1000,
        milliseconds=seconds * 1000,
    )


def render(template: str, **values: Any) -> str:
    pages = Environment(loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined)
    return pages.get_template(template).render(values)


def download(rows: Rows) -> str:
    """A CSV file for Excel, as a link's address."""
    write_rows(text := io.StringIO(), rows)
    return "data:text/csv;base64," + base64.b64encode((EXCEL_MARK + text.getvalue()).encode()).decode()


def framed(page: str) -> str:
    """For a notebook, whose own look the page's styles must not change."""
    style = "width: 100%; height: 50rem; border: 0; background: white"
    return f'<iframe title="report" style="{style}" srcdoc="{escape(page)}"></iframe>'
