"""What a notebook shows of a validation, an adjustment or a transfer."""

from html import escape
from typing import Any

import numpy as np

from ripelight.model.bundle import Bundle
from ripelight_tools.report import plots
from ripelight_tools.report.tables import Table, as_html
from ripelight_tools.training.figures import LABELS, Figures


def calibration_report(
    bundle: Bundle, summary: str, details: list[str], figures: dict[str, Figures], rows: list[dict[str, Any]]
) -> str:
    names = list(dict.fromkeys(name for each in figures.values() for name in each.given()))
    table: Table = [["instrument", *(LABELS.get(name, name) for name in names)]]
    table += [[serial or "not named", *map(each.show, names)] for serial, each in figures.items()]
    points = {}
    for serial in () if bundle.classes else figures:
        pairs = np.array([(r["measured"], r["predicted"]) for r in rows if r["instrument"] == serial], float)
        if len(pairs) and len(pairs := pairs[np.isfinite(pairs).all(axis=1)]):
            points[serial or "new fruit"] = pairs[:, 0], pairs[:, 1]
    picture = (
        points and f'<img alt="Predicted against measured" src="{plots.predicted(points, bundle.target)}">'
    )
    headline, text = as_html(summary.splitlines()), "<br>".join(map(escape, details))
    return f"<div><b>{headline}</b>{as_html([table])}{picture or ''}<p>{text}</p></div>"
