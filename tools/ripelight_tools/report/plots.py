"""The report's pictures, as SVG."""

import base64
import io
import warnings
from collections.abc import Callable
from functools import wraps
from itertools import cycle
from typing import Any, Concatenate, ParamSpec

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ripelight.spectra.arrays import Floats, Ints
from ripelight.spectra.steps import Bin
from ripelight_tools.data.samples import Samples

Arguments = ParamSpec("Arguments")
Points = dict[str, tuple[Floats, Floats]]  # measured and predicted values, by the name of the set

GREEN, ORANGE, GREY = "#1b7a5a", "#d9730d", "#777777"
MAX_LINES, MAX_DOTS = 60, 1500
STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",  # the browser draws the text, so Chinese needs no font here
    "svg.hashsalt": "ripelight",
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def picture(draw: Callable[Concatenate[Axes, Arguments], None]) -> Callable[Arguments, str]:
    """Turn a function that draws on axes into one that returns an image's data URL."""

    @wraps(draw)
    def render(*args: Arguments.args, **kwargs: Arguments.kwargs) -> str:
        with rc_context(STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure = Figure(figsize=(5.2, 3.6))
            figure.subplots_adjust(0.14, 0.14, 0.97, 0.96)
            draw(figure.subplots(), *args, **kwargs)
            figure.savefig(svg := io.BytesIO(), format="svg", metadata={"Date": None, "Creator": None})
        return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()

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
        palette = colormaps["tab10"](np.arange(len(samples.classes)) % 10)
        colours = palette[samples.labels[rows]]
        keys = [Patch(color=colour) for colour in palette[:10]]
        axes.legend(keys, samples.classes[:10], frameon=False)
    else:
        scale = ScalarMappable(Normalize(samples.y.min(), samples.y.max()), "viridis")
        colours = scale.to_rgba(samples.y[rows])
        axes.figure.colorbar(scale, ax=axes, label=target)
    lines = [np.column_stack([axis, row]) for row in thin.apply(values)]
    axes.add_collection(LineCollection(lines, colors=colours, linewidths=0.7, alpha=0.8))
    axes.autoscale_view()
    axes.set_ylabel("value" if quantity == "unknown" else quantity)


def _dots(axes: Axes, points: Points) -> None:
    colours, markers = cycle((GREEN, ORANGE, "#3565a8", "#8c4a9e", GREY)), cycle("o^sD")
    for (name, (x, y)), colour, marker in zip(points.items(), colours, markers, strict=False):
        some = slice(None, None, len(x) // MAX_DOTS + 1)
        axes.plot(x[some], y[some], marker, color=colour, markersize=3.5, alpha=0.65, mew=0, label=name)
    axes.legend(frameon=False)


@picture
def predicted(axes: Axes, points: Points, target: str) -> None:
    _dots(axes, points)
    middle = float(next(iter(points.values()))[0].mean())
    axes.axline((middle, middle), slope=1, color=GREY, linewidth=0.8)
    axes.set(xlabel=f"measured {target}", ylabel=f"predicted {target}")


@picture
def residuals(axes: Axes, points: Points, target: str, half_width: float) -> None:
    axes.axhspan(-half_width, half_width, color=GREY, alpha=0.13, linewidth=0, label="90% interval")
    axes.axhline(0, color=GREY, linewidth=0.8)
    _dots(axes, {name: (guess, guess - truth) for name, (truth, guess) in points.items()})
    axes.set(xlabel=f"predicted {target}", ylabel="predicted less measured")


@picture
def importance(axes: Axes, samples: Samples, centres: Floats | Ints, moves: Floats) -> None:
    axis = _axis(axes, samples, centres.astype(float))
    axes.fill_between(axis, moves, color=GREEN, alpha=0.3, linewidth=0)
    axes.plot(axis, moves, color=GREEN)
    axes.set(ylabel="effect on the result", ylim=(0, 1.05))
