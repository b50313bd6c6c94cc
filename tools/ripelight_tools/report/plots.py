"""The report's pictures, as SVG."""

import base64
import io
import warnings
from collections.abc import Callable, Sequence
from functools import wraps
from itertools import cycle
from typing import Any, Concatenate, NamedTuple, ParamSpec

import numpy as np
from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ripelight.spectra.arrays import Floats, Ints
from ripelight.spectra.steps import Bin
from ripelight_tools.data.samples import Samples

Arguments = ParamSpec("Arguments")


class Dots(NamedTuple):
    x: Floats
    y: Floats
    names: Sequence[str]


class Picture(NamedTuple):
    url: str
    tips: list[tuple[float, float, str]]  # per cent from the left and from the top, and what to say there


Points = dict[str, Dots]  # by the name of the set

GREEN, ORANGE, GREY = "#1b7a5a", "#d9730d", "#777777"
COLOURS = (GREEN, ORANGE, "#3565a8", "#8c4a9e", "#b3261e", "#a89a1c", "#2ba5b8", GREY)
MAX_LINES, MAX_DOTS = 60, 1500
STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",  # the browser draws the text, so Chinese needs no font here
    "svg.hashsalt": "ripelight",
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def picture(draw: Callable[Concatenate[Axes, Arguments], list[Dots] | None]) -> Callable[Arguments, Picture]:
    """For a function that draws on axes, and may return the dots that are to show their names."""

    @wraps(draw)
    def render(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Picture:
        with rc_context(STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure = Figure(figsize=(5.2, 3.6))
            figure.subplots_adjust(0.14, 0.14, 0.97, 0.95)
            drawn = draw(axes := figure.subplots(), *args, **kwargs)
            figure.savefig(svg := io.BytesIO(), format="svg", metadata={"Date": None, "Creator": None})
        place = (axes.transData + figure.transFigure.inverted()).transform
        tips = [
            (round(100 * x, 1), round(100 - 100 * y, 1), name)
            for dots in drawn or ()
            for (x, y), name in zip(place(np.column_stack(dots[:2])).tolist(), dots.names, strict=True)
        ]
        return Picture("data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode(), tips)

    return render


def _axis(axes: Axes, samples: Samples, points: Floats) -> Floats:
    """Point numbers as wavelengths, where there are any."""
    if samples.wavelengths is None:
        axes.set_xlabel("channel")
        return points + 1
    axes.set_xlabel("wavelength, nm")
    return np.asarray(np.interp(points, np.arange(len(samples.wavelengths)), samples.wavelengths))


@picture
def spectra(axes: Axes, samples: Samples, target: str, quantity: str) -> None:
    spread = np.argsort(samples.y, kind="stable")[np.linspace(0, len(samples) - 1, MAX_LINES).astype(int)]
    rows = np.random.default_rng(0).permutation(np.unique(spread))
    values = samples.spectra[rows].reshape(len(rows), -1, int(np.prod(samples.image_shape))).mean(axis=2)
    thin = Bin(300)
    axis = _axis(axes, samples, thin.apply(np.arange(values.shape[1], dtype=float)[None])[0])
    if samples.classes:
        palette = to_rgba_array(COLOURS)[np.arange(len(samples.classes)) % len(COLOURS)]
        colours = palette[samples.labels[rows]]
        keys = [Patch(color=colour) for colour in palette[: len(COLOURS)]]
        _legend(axes, keys, samples.classes[: len(keys)])
    else:
        scale = ScalarMappable(Normalize(samples.y.min(), samples.y.max()), "viridis")
        colours = scale.to_rgba(samples.y[rows])
        axes.figure.colorbar(scale, ax=axes, label=target)
    lines = [np.column_stack([axis, row]) for row in thin.apply(values)]
    axes.add_collection(LineCollection(lines, colors=colours, linewidths=0.7, alpha=0.8))
    axes.autoscale_view()
    axes.set_ylabel("value" if quantity == "unknown" else quantity)


def _some(dots: Dots, most: int) -> Dots:
    """An even share of too many dots, with all those that stand out."""
    kept = np.flatnonzero(np.isfinite(dots.x) & np.isfinite(dots.y))
    if len(kept) > most:
        centred = np.column_stack(dots[:2])[kept]
        centred -= centred.mean(axis=0)
        far = np.vecdot(centred @ np.linalg.pinv(centred.T @ centred), centred).argsort()[-most // 30 :]
        kept = np.union1d(kept[far], kept[:: len(kept) // most + 1])
    return Dots(dots.x[kept], dots.y[kept], [dots.names[at] for at in kept.tolist()])


def _dots(axes: Axes, points: Points, shade: str = "") -> list[Dots]:
    drawn = [_some(dots, max(MAX_DOTS // len(points), 50)) for dots in points.values()]
    size = 3.5 if sum(len(dots.x) for dots in drawn) > 150 else 5
    keys = [
        axes.plot(dots.x, dots.y, marker, color=colour, markersize=size, alpha=0.65, mew=0)[0]
        for dots, colour, marker in zip(drawn, cycle(COLOURS), cycle("o^sDv"), strict=False)
    ]
    if 1 < len(points) <= 2 * len(COLOURS):
        _legend(axes, keys, list(points), shade)
    return drawn


def _legend(axes: Axes, keys: Sequence[Artist], names: Sequence[str], title: str = "") -> None:
    short = [name if len(name) <= 24 else f"{name[:23]}…" for name in names]
    axes.legend(
        keys, short, title=title, ncols=1 + len(short) // 9, fontsize=8, edgecolor="#bbbbbb", framealpha=0.6
    )


def _with_values(points: Points, truth: str) -> Points:
    return {
        key: Dots(
            x, y, [f"{n}\n{truth} {a:.4g}\npredicted {b:.4g}" for n, a, b in zip(names, x, y, strict=True)]
        )
        for key, (x, y, names) in points.items()
    }


@picture
def predicted(axes: Axes, points: Points, target: str, truth: str = "measured") -> list[Dots]:
    drawn = _dots(axes, _with_values(points, truth))
    middle = float(drawn[0].x.mean())
    axes.axline((middle, middle), slope=1, color=GREY, linewidth=0.8)
    axes.set(xlabel=f"{truth} {target}", ylabel=f"predicted {target}")
    return drawn


@picture
def residuals(
    axes: Axes, points: Points, target: str, half_width: float, truth: str = "measured"
) -> list[Dots]:
    axes.axhspan(-half_width, half_width, color=GREY, alpha=0.13, linewidth=0)
    axes.axhline(0, color=GREY, linewidth=0.8)
    axes.set(xlabel=f"predicted {target} (the band is the 90% interval)", ylabel=f"predicted less {truth}")
    return _dots(
        axes, {key: Dots(y, y - x, names) for key, (x, y, names) in _with_values(points, truth).items()}
    )


@picture
def scatter(axes: Axes, points: Points, across: str, up: str, shade: str = "") -> list[Dots]:
    axes.set(xlabel=across, ylabel=up)
    axes.ticklabel_format(scilimits=(-3, 4))
    return _dots(axes, points, shade)


@picture
def components(axes: Axes, held_out: Floats, fitted: Floats, chosen: int, error: str, own: float) -> None:
    counts = np.arange(1, len(held_out) + 1)
    axes.plot(counts, held_out, "o-", color=GREEN, markersize=3, label="out of fold")
    axes.plot(counts, fitted, "-", color=GREY, label="fitted")
    axes.plot(chosen, held_out[chosen - 1], "o", color=GREEN, markersize=9, mfc="none")
    axes.axhline(own, color=ORANGE, linestyle="--", linewidth=1, label="this bundle, out of fold")
    axes.set(xlabel="PLS components", ylabel=error, ylim=(0, None))
    axes.locator_params("x", integer=True)
    axes.legend(frameon=False)


@picture
def coefficients(axes: Axes, samples: Samples, centres: Floats, weights: Floats) -> None:
    axis = _axis(axes, samples, centres)
    axes.axhline(0, color=GREY, linewidth=0.8)
    shown = list(zip(weights.T, COLOURS, strict=False))
    keys = [axes.plot(axis, column, color=colour, linewidth=1)[0] for column, colour in shown]
    if samples.classes:
        _legend(axes, keys, samples.classes[: len(keys)])
    axes.ticklabel_format(axis="y", scilimits=(-3, 4))
    axes.set_ylabel("coefficient")


@picture
def importance(axes: Axes, samples: Samples, centres: Floats | Ints, moves: Floats) -> None:
    axis = _axis(axes, samples, centres.astype(float))
    axes.fill_between(axis, moves, color=GREEN, alpha=0.3, linewidth=0)
    axes.plot(axis, moves, color=GREEN)
    axes.set(ylabel="effect on the result", ylim=(0, 1.05))
