"""Devices: who is online, their control charts, and their models' errors."""

from collections import Counter

from ripelight_tools.fleet.overview import HEADER
from ripelight_tools.office.devices.charts import Chart, chart_rows, charts
from ripelight_tools.office.devices.errors import Errors, error_rows
from ripelight_tools.office.web import figures
from ripelight_tools.office.web.asking import Asking, Page

_WEEKS = 8  # on the page; a download has all
_CHARTED = 12  # devices a page


def devices_view(ask: Asking) -> Page:
    rows = [row for row in ask.source.reports(ask.db) if row.device in ask.devices]
    rows.sort(key=lambda row: (not (row.health and row.health.alarms), row.state == "online"))
    reports = [row.health for row in rows if row.health]
    values = {
        "paged": ask.paged(rows),
        "devices": len(rows),
        "online": sum(row.state == "online" for row in rows),
        "alarms": sum(len(health.alarms) for health in reports),
        "backlog": sum(health.backlog for health in reports),
    }
    return Page("devices", values, {"devices": lambda: [HEADER, *(row.cells() for row in rows)]})


def checks_view(ask: Asking) -> Page:
    paged = ask.paged(ask.devices, _CHARTED)
    found = charts(ask.db, paged.rows)
    kinds = Counter(chart.name for chart in found if chart.subject == "sample")
    # A device shows one chart of each subject: the one that is asked for, or else one that has drifted.
    shown: dict[str, dict[str, Chart]] = {device: {} for device in paged.rows}
    for chart in sorted(found, key=lambda chart: (chart.subject, chart.drifted, kinds[chart.name])):
        if chart.subject == "white" or ask["chart"] in ("", chart.name):
            shown[chart.device][chart.subject] = chart
    values = {
        "paged": paged,
        "charts": {device: own for device, own in shown.items() if own},
        "kinds": [(name, ask.words.word(name)) for name in sorted(kinds)],
        "figure": figures.control_chart,
    }
    return Page("checks", values, {"checks": lambda: chart_rows(charts(ask.db, ask.devices))})


def models_view(ask: Asking) -> Page:
    advice = ask.findings.advice
    paged = ask.paged(advice)
    weeks = sorted({week for each in advice for week in each.record.weeks}, reverse=True)[:_WEEKS]
    values = {"paged": paged, "weeks": weeks, "errors": Errors.of}
    return Page(
        "models", values, {"models": lambda: error_rows((each.record, each.step.name) for each in advice)}
    )
