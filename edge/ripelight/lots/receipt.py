"""A lot's receipt: one page of HTML that needs no other file and no script."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from html import escape
from pathlib import Path

from ripelight.lots.estimate import Estimate
from ripelight.lots.histogram import Bar
from ripelight.lots.lot import Limits, Lot
from ripelight.lots.summary import LotSummary, ModelSummary
from ripelight.lots.wording import Language, Words, limits_note, number, percent, verdict_text

_LINES_A_PAGE = 42
_WIDTH, _HEIGHT, _MARGIN = 340, 84, 16  # of a histogram


def _tag(name: str, text: object) -> str:
    """`name` may carry attributes. Whatever a user wrote goes through here, and so stays text."""
    return f"<{name}>{escape(str(text))}</{name.split()[0]}>"


def _facts(facts: dict[str, object]) -> str:
    items = (
        f"<div{' class=wide' * (len(str(value)) > 60)}>{_tag('dt', name)}{_tag('dd', value)}</div>"
        for name, value in facts.items()
        if value != ""
    )
    return f"<dl>{''.join(items)}</dl>"


def _table(rows: Iterable[tuple[str, str, str]]) -> str:
    cells = (_tag("th", name) + _tag("td", value) + _tag("td", f"({aside})") for name, value, aside in rows)
    return f"<table>{''.join(f'<tr>{row}</tr>' for row in cells)}</table>"


def _local(time: str) -> str:
    return f"{datetime.fromisoformat(time).astimezone():%Y-%m-%d %H:%M UTC%z}"


def _row(
    t: Words, name: str, found: Estimate, unit: str | None = None, scale: float = 0
) -> tuple[str, str, str]:
    """A share, unless it has a unit."""
    value, low, high = (
        None if each is None else percent(each) if unit is None else number(each, scale)
        for each in (found.value, found.low, found.high)
    )
    return (
        name,
        f"{value} {unit or ''}".strip(),
        t("{low} to {high}", low=low, high=high) if low else t("no limits"),
    )


def _histogram(bars: list[Bar], limits: Limits) -> str:
    first, last, most = bars[0].low, bars[-1].high, max(bar.fruit for bar in bars)
    step = (_WIDTH - 2 * _MARGIN) / len(bars)

    def x(value: float) -> float:
        return round(_MARGIN + (value - first) / (last - first) * step * len(bars), 1)

    parts = []
    for bar in bars:
        for kind, count in (("doubted", bar.fruit), ("sure", bar.fruit - bar.doubted)):
            height = count / most * (_HEIGHT - 4)
            parts.append(
                f'<rect class="{kind}" x="{x(bar.low) + 0.5}" y="{_HEIGHT - height:.1f}" '
                f'width="{step - 1:.1f}" height="{height:.1f}"/>'
            )
    for edge in [first, *(bar.high for bar in bars)][:: 1 + len(bars) // 8]:
        parts.append(f'<text x="{x(edge)}" y="{_HEIGHT + 12}" text-anchor="middle">{edge:g}</text>')
    for end in (limits.low, limits.high):
        if end is not None and first <= end <= last:
            parts.append(f'<line x1="{x(end)}" x2="{x(end)}" y1="0" y2="{_HEIGHT}"/>')
    return f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT + 14}" aria-hidden="true">{"".join(parts)}</svg>'


def _target(t: Words, model: ModelSummary, limits: Limits, language: Language) -> str:
    scale = model.spread.value if model.spread else 0
    numbers = {t("Mean"): model.mean, t("Standard deviation"): model.spread}
    rows = [_row(t, name, found, model.unit, scale) for name, found in numbers.items() if found]
    rows += [_row(t, t.name(name), share) for name, share in model.shares.items()]
    if model.within and not model.screen:
        rows.append(_row(t, t("Within its limits"), model.within))
    counts = t(
        "{ok} graded, {doubted} uncertain, {refused} refused",
        ok=model.ok,
        doubted=model.uncertain,
        refused=model.refused,
    )
    return (
        f"<section><h2>{escape(t.name(model.target))}{_tag('small', counts)}</h2><div class=sides>"
        f"<div>{_table(rows)}{_tag('small', limits_note(model, language))}</div>"
        f"{_histogram(model.histogram, limits) if model.histogram else '<div></div>'}</div></section>"
    )


def _body(lot: Lot, summary: LotSummary, language: Language, device: str) -> Iterator[str]:
    t = Words(language)
    models = [model for model in summary.models if model.simulated == summary.simulated]
    if summary.simulated:
        yield _tag("p class=simulated", t("Simulated: these are not real fruit"))
    yield _tag("small", t("Lot receipt")) + _tag("h1", lot.name)
    diverted = sum(summary.diverted.values())
    apart = {
        t("{n} voided", n=summary.voided): summary.voided,
        t("{n} sent back to be run again", n=diverted): diverted,
    }
    yield _facts(
        {
            t("Product"): lot.product,
            t("Grower"): lot.grower,
            t("Block"): lot.block,
            t("Operator"): lot.operator,
            t("Started"): _local(lot.started),
            t("Closed"): _local(lot.closed) if lot.closed else t("still open"),
            t("Fruit"): summary.fruit,
            t("Not counted"): t(", ").join(text for text, count in apart.items() if count),
            t("Note"): lot.note,
        }
    )
    headline, sentences = verdict_text(lot, summary, language)
    if summary.verdict:
        yield f'<section class="verdict {summary.verdict.outcome}">{_tag("h2", headline)}'
        yield from (_tag("p", sentence) for sentence in sentences)
        if summary.within and not any(model.screen for model in models):
            name, value, limits = _row(t, t("Within the whole specification"), summary.within)
            yield f"<p>{name} {_tag('b', value)} ({escape(limits)})</p>"
        yield "</section>"
    if summary.lanes:
        lanes = ((t.name(lane), str(n), percent(n / summary.fruit)) for lane, n in summary.lanes.items())
        yield "<section>" + _tag("h2", t("Pack-out"))
        yield f"<div class=sides>{_table(lanes)}<div></div></div></section>"
    yield from (_target(t, model, lot.specification.of(model.target), language) for model in models)
    yield "<footer>" + _facts(
        {
            t("Device"): device or lot.device,
            t("Instrument"): ", ".join(sorted({serial for model in models for serial in model.instruments})),
            t("Lot id"): lot.id,
            t("Model"): "; ".join(f"{model.model} ({', '.join(model.bundles)})" for model in models),
        }
    )
    yield _tag(
        "p",
        t("In brackets are 95% confidence limits, if the fruit were picked at random."),
    )
    if any(model.histogram for model in models):
        yield _tag("p", t("Pale bars are doubted fruit, and dashed lines are the specification."))
    yield "</footer>"


def receipt(lot: Lot, summary: LotSummary, language: Language = "en", *, device: str = "") -> str:
    style = Path(__file__).with_suffix(".css").read_text(encoding="utf-8")
    # Lines of text, roughly. Past a page's worth, the print is made smaller.
    lines = (
        20
        + len(lot.note) / 70
        + len(summary.lanes)
        + sum(4 + max(len(m.shares) + 1, 3) for m in summary.models)
    )
    style += f"@media print {{ body {{ zoom: {min(_LINES_A_PAGE / lines, 1):.2f}; max-width: none; }} }}"
    return (
        f'<!doctype html><html lang="{"zh-Hans" if language == "zh" else "en"}"><meta charset="utf-8">'
        f'<meta name="viewport" content="width=device-width, initial-scale=1">{_tag("title", lot.name)}'
        f"<style>{style}</style><body>{''.join(_body(lot, summary, language, device))}</body></html>"
    )
