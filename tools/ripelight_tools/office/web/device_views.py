"""Devices: who is online, their control charts, and their models' errors."""

from collections import Counter

from ripelight_tools.fleet.overview import HEADER, DeviceRow
from ripelight_tools.office.devices.charts import chart_rows, charts
from ripelight_tools.office.devices.errors import Errors, error_rows
from ripelight_tools.office.web import figures
from ripelight_tools.office.web.asking import Asking, Page

_WEEKS = 8  # on the page; a download has all
_CHARTED = 12  # devices a page


def _devices(ask: Asking) -> list[DeviceRow]:
    """Those that need looking at come first."""
    own = [row for row, kinds in ask.devices if ask.simulated in kinds and row.state]
    return sorted(own, key=lambda row: (not (row.health and row.health.alarms), row.state == "online"))


def devices_view(ask: Asking) -> Page:
    rows = _devices(ask)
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
    names = [row.device for row in _devices(ask)]
    paged = ask.paged(names, _CHARTED)
    by_device = {device: charts(ask.db, device) for device in paged.rows}
    kinds = Counter(chart.name for own in by_device.values() for chart in own if chart.subject == "sample")
    shown = {
        # Unless one is asked for, a device shows the one that has drifted.
        device: {
            subject: max(alike, key=lambda chart: (chart.drifted, kinds[chart.name]))
            for subject in ("sample", "white")
            if (
                alike := [
                    c
                    for c in own
                    if c.subject == subject and (subject == "white" or ask["chart"] in ("", c.name))
                ]
            )
        }
        for device, own in by_device.items()
        if own
    }
    values = {
        "paged": paged,
        "charts": shown,
        "kinds": [(name, ask.words.word(name)) for name in sorted(kinds)],
        "figure": figures.control_chart,
    }
    return Page(
        "checks", values, {"checks": lambda: chart_rows([c for name in names for c in charts(ask.db, name)])}
    )


def models_view(ask: Asking) -> Page:
    advice = ask.findings.advice
    paged = ask.paged(advice)
    weeks = sorted({week for each in advice for week in each.record.weeks}, reverse=True)[:_WEEKS]
    values = {"paged": paged, "weeks": weeks, "errors": Errors.of}
    return Page(
        "models", values, {"models": lambda: error_rows((each.record, each.step.name) for each in advice)}
    )
