"""The report: one HTML file that needs nothing beside it."""

from html import escape

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from ripelight.model.decision import Interval
from ripelight_tools.report import evidence, plots
from ripelight_tools.report.text import cautions, quantization_line
from ripelight_tools.training.build import Built
from ripelight_tools.training.figures import LABELS, Figures, confusion
from ripelight_tools.training.scoring import simulated_warning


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
        rows.append([LABELS.get(name, name), *cells])
    return list(sets), rows


def _number_plots(built: Built, rule: Interval) -> dict[str, str]:
    data, scores = built.evaluation.data, built.evaluation.held_out
    train, test, target = data.train, data.test, data.target.name
    points = {"cross-validation": (train.fruit_mean(train.y), train.fruit_mean(scores[:, 0]))}
    if test is not None:
        values = np.array([reading.value for reading in built.test_readings], dtype=float)
        points["test"] = (test.fruit_mean(test.y), values)
    return {
        "Predicted against measured": plots.predicted(points, target),
        "Residuals": plots.residuals(points, target, rule.half_widths[-1]),
    }


def training_report(built: Built) -> str:
    bundle, samples = built.model.bundle, built.evaluation.data.train
    seconds = evidence.latency(built.model, samples)
    pictures = _number_plots(built, bundle.rule) if isinstance(bundle.rule, Interval) else {}
    pictures["Spectra"] = plots.spectra(samples, bundle.target, bundle.conditions.quantity)
    rows = 64 if seconds < 0.002 * bundle.conditions.scans_per_fruit else 4  # a big network gets fewer
    pictures["The wavelengths that matter"] = plots.importance(
        samples, *evidence.importance(bundle.members, samples, rows)
    )
    pages = Environment(loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined)
    return pages.get_template("report.html").render(
        bundle=bundle,
        digest=built.model.digest,
        warnings=[*simulated_warning(bundle), *built.evaluation.data.notes, *cautions(built)],
        figures=_figure_table(built),
        pictures=pictures,
        confusion=confusion(samples, built.evaluation.held_out) if samples.classes else None,
        groups=list(evidence.errors_by_group(built)),
        outliers=evidence.outliers(built),
        quantization=quantization_line(built) if built.evaluation.forms else "",
        kilobytes=len(built.packed) / 1000,
        milliseconds=seconds * 1000,
    )


def framed(page: str) -> str:
    """For a notebook, whose own look the page's styles must not change."""
    style = "width: 100%; height: 50rem; border: 0; background: white"
    return f'<iframe title="report" style="{style}" srcdoc="{escape(page)}"></iframe>'
