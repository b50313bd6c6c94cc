"""The report of a validation, an adjustment or a transfer."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np

from ripelight.model.decision import Interval
from ripelight.model.runtime import Model
from ripelight_tools.report import plots
from ripelight_tools.report.fruit_table import csv_rows
from ripelight_tools.report.groups import Groups, group_tables
from ripelight_tools.report.page import download, render

Rows = list[dict[str, Any]]


def _pictures(rows: Rows, model: Model, against: str) -> list[tuple[str, plots.Picture, str]]:
    rule, target, parts = model.bundle.rule, model.bundle.target, defaultdict(list)
    for row in rows:
        if row["predicted"] is not None:
            parts[row["instrument"] or "new fruit"].append((row[against], row["predicted"], row["fruit"]))
    if not parts or not isinstance(rule, Interval):
        return []
    points = {}
    for name, own in parts.items():
        truth, values, names = zip(*own, strict=True)
        points[name] = plots.Dots(np.array(truth), np.array(values), names)
    rules = [model.on(row_serial).bundle.rule for row_serial in {row["instrument"] for row in rows}]
    half_width = max(each.half_widths[-1] for each in [rule, *rules] if isinstance(each, Interval))
    truth_is = "measured" if against == "measured" else "the old instrument's"
    return [
        (f"Predicted against {truth_is}", plots.predicted(points, target, truth_is), ""),
        ("Residuals", plots.residuals(points, target, half_width, truth_is), ""),
    ]


def _calls(rows: Rows, against: str) -> list[list[str]]:
    counts = Counter((str(row[against]), row["predicted"] or "nothing (refused)") for row in rows)
    true, called = (sorted({pair[side] for pair in counts}) for side in (0, 1))
    corner = "True class" if against == "measured" else "On the old instrument"
    header = [corner, *(f"called {name}" for name in called)]
    return [header, *([one, *(str(counts[one, other]) for other in called)] for one in true)]


def calibration_report(
    title: str,
    about: str,
    parent: Model,
    model: Model,
    summary: str,
    details: list[str],
    groups: Groups,
    rows: Rows,
) -> str:
    against = "on_source" if "on_source" in rows[0] else "measured"
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    return render(
        "calibration.html",
        title=title,
        about=about,
        bundle=model.bundle,
        parent=parent.digest,
        digest=model.digest,
        summary=summary.splitlines(),
        sound=all(
            ("Fit " in line or "holds as it is" in line) and not line.startswith("Not")
            for line in summary.splitlines()
        ),
        details=details,
        groups=group_tables(groups),
        pictures=_pictures(rows, model, against),
        calls=_calls(rows, against) if model.bundle.classes else None,
        table=download(csv_rows(columns, model.bundle.rule)),
    )
