"""Deliveries: the lots, the growers, one lot, one fruit, residues and the laboratory."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import fields

from ripelight.lots.wording import verdict_text
from ripelight.store.export import Selection
from ripelight_tools.errors import Translatable
from ripelight_tools.fleet import export
from ripelight_tools.office.analyses import analysis_rows
from ripelight_tools.office.deliveries import fruit, residues
from ripelight_tools.office.deliveries.growers import grower_rows, growers
from ripelight_tools.office.deliveries.history import history, history_rows
from ripelight_tools.office.deliveries.selection import Choice, lot_rows
from ripelight_tools.office.ledger import Delivery
from ripelight_tools.office.names import spelling_key
from ripelight_tools.office.web import figures
from ripelight_tools.office.web.asking import Asking, Page

_LANES = {
    "premium": "#17603a",
    "sound": "#7dbb93",
    "juice": "#e0a400",
    "reject": "#b3191f",
    "recheck": "#a4afa7",
}
_OTHER_LANES = ("#143d66", "#8fb2d6", "#5b2a9d", "#d98a5b", "#3c9a9a", "#c9a8d8", "#7a6a3a")


def _lane_colours(lanes: Iterable[str]) -> dict[str, str]:
    """In the order in which to stack them."""
    own = set(lanes)
    others = {lane: _OTHER_LANES[at % len(_OTHER_LANES)] for at, lane in enumerate(sorted(own - set(_LANES)))}
    return {lane: colour for lane, colour in _LANES.items() if lane in own} | others


def _choice(ask: Asking, **fixed: str) -> Choice:
    return Choice(**{field.name: ask[field.name] for field in fields(Choice)} | fixed)


def _names(given: Iterable[str]) -> list[str]:
    """Those in use, each in its newest spelling."""
    return sorted(
        {spelling_key(name): name for name in reversed(dict.fromkeys(given)) if name}.values(),
        key=spelling_key,
    )


def _products(deliveries: Sequence[Delivery]) -> list[str]:
    """The one with most fruit first."""
    counts: Counter[str] = Counter()
    for delivery in deliveries:
        counts[delivery.lot.product] += delivery.summary.fruit
    return [product for product, _ in counts.most_common()]


def lots_view(ask: Asking) -> Page:
    chosen = _choice(ask).of(ask.deliveries)
    paged = ask.paged(chosen)
    values = {
        "paged": paged,
        "any_loose": bool(fruit.ids_in_no_lot(ask.db, ask.simulated)),
        "lots": len(chosen),
        "fruit": sum(each.summary.fruit for each in chosen),
        "growers": _names(each.lot.grower for each in ask.deliveries),
        "products": sorted({each.lot.product for each in ask.deliveries} - {""}),
        "lanes": _lane_colours(lane for each in paged.rows for lane in each.summary.lanes),
    }
    return Page("lots", values, {"lots": lambda: lot_rows(chosen)})


def growers_view(ask: Asking) -> Page:
    products = _products(ask.deliveries) or [""]
    product = next((each for each in products if (each or "-") == ask["product"]), products[0])
    found = growers(_choice(ask, product="").of(d for d in ask.deliveries if d.lot.product == product))
    paged = ask.paged(found)
    values = {
        "paged": paged,
        "products": products,
        "product": product,
        "measured": sorted({measured for grower in found for measured in grower.means}),
        "lanes": _lane_colours(lane for grower in paged.rows for lane in grower.lanes),
    }
    return Page("growers", values, {"growers": lambda: grower_rows(found)})


def asked_lot(ask: Asking) -> Delivery:
    if ask["id"] not in ask.by_id:
        raise Translatable("There is no such lot.")
    return ask.by_id[ask["id"]]


def _fruit_table(ask: Asking, ids: Sequence[str]) -> dict[str, object]:
    shown = fruit.with_ids(ask.db, (paged := ask.paged(ids)).rows)
    targets = sorted({reading.target for each in shown for reading in each.readings} - {""})
    return {"paged": paged, "fruit": shown, "targets": targets}


def loose_view(ask: Asking) -> Page:
    ids = fruit.ids_in_no_lot(ask.db, ask.simulated)
    return Page("loose", _fruit_table(ask, ids), {"fruit": lambda: export.rows_of_fruit(ask.db, ids)})


def lot_view(ask: Asking) -> Page:
    lot, summary = (delivery := asked_lot(ask)).lot, delivery.summary
    changes = history(ask.db, lot.id)
    values = {
        "delivery": delivery,
        "simulated": summary.simulated,
        "verdict": verdict_text(lot, summary, ask.words.language),
        "histogram": lambda model: figures.histogram(model, lot.specification.of(model.target)),
        "lanes": _lane_colours(summary.lanes),
        **_fruit_table(ask, fruit.ids_in_lot(ask.db, lot.id, ask["search"])),
        "changes": changes,
        "growers": _names(each.lot.grower for each in ask.deliveries),
        "blocks": _names(each.lot.block for each in ask.deliveries),
    }
    tables = {
        "fruit": lambda: export.fruit_rows(ask.db, Selection(lot=lot.id, everything=True)),
        "changes": lambda: history_rows(changes),
    }
    return Page("lot", values, tables)


def fruit_view(ask: Asking) -> Page:
    if not (found := fruit.with_ids(ask.db, [ask["id"]])):
        raise Translatable("There is no such fruit.")
    scans = ask.source.spectra(ask.db, ask["id"])
    values = {
        "fruit": found[0],
        "simulated": any(reading.simulated for reading in found[0].readings),
        "spectrum": scans and figures.spectrum(scans),
        "changes": (changes := history(ask.db, ask["id"])),
    }
    tables = {
        "fruit": lambda: export.rows_of_fruit(ask.db, [ask["id"]]),
        "changes": lambda: history_rows(changes),
    }
    return Page("fruit", values, tables)


def residues_view(ask: Asking) -> Page:
    cases = residues.cases(ask.db, ask.simulated, ask.findings.residues)
    chosen = [case for case in cases if ask["finding"] in ("", case.finding)]
    shown = {"paged": ask.paged(chosen), "findings": Counter(case.finding for case in cases)}
    return Page("residues", shown, {"residues": lambda: residues.case_rows(chosen, ask.by_id)})


def laboratory_view(ask: Asking) -> Page:
    found = ask.findings.values
    return Page("laboratory", {"paged": ask.paged(found)}, {"laboratory": lambda: analysis_rows(found)})
