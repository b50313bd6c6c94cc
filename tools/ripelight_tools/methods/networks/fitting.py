"""What every network on spectra shares: its targets, its loss, and its forms as members of a bundle."""

from collections.abc import Sequence

import numpy as np

from ripelight.errors import InputError
from ripelight.model.predictors import Member, Network
from ripelight.spectra.arrays import Floats
from ripelight.spectra.steps import Step, apply_steps
from ripelight_tools.data.samples import Samples
from ripelight_tools.methods.method import INT8, Fit
from ripelight_tools.methods.networks.backend import keras
from ripelight_tools.methods.networks.loop import class_loss
from ripelight_tools.methods.networks.quantize import graphs
from ripelight_tools.methods.tuning import target_scaling

# Of the target's range, beyond each end. A clipped output then lies past the rule's trusted range.
HEADROOM = 0.3
EXAMPLES = 200  # rows that calibration sees, at most


def check_points(samples: Samples, fewest: int) -> None:
    """A recipe's selection may leave fewer than a network's windows span."""
    if (points := samples.spectra.shape[1]) < fewest:
        raise InputError(f"this network needs {fewest} wavelengths or more, and is given {points}")


def targets_and_loss(samples: Samples, smoothing: float = 0) -> tuple[Floats, keras.Loss]:
    """One-hot classes for logits, or a standardised number."""
    scale, offset = target_scaling(samples)
    loss = class_loss(smoothing) if samples.classes else keras.losses.MeanSquaredError()
    return (samples.targets - offset) / scale, loss


def network_fit(
    network: keras.Model, samples: Samples, steps: Sequence[Step], description: str, *, stretch: bool
) -> Fit:
    """The trained network, behind the steps that make its input, in each of its forms."""
    scale, offset = target_scaling(samples)
    span = None
    if not samples.classes:
        beyond = HEADROOM * (np.ptp(samples.y) or 1)
        span = ((samples.y.min() - beyond - offset) / scale, (samples.y.max() + beyond - offset) / scale)
    # Spread evenly over the target, so that both of its ends, or all classes, are among them.
    places = np.linspace(0, len(samples) - 1, min(len(samples), EXAMPLES)).astype(int)
    examples = apply_steps(steps, samples.x[np.argsort(samples.y, kind="stable")[places]])
    forms = {
        form: [Member(list(steps), Network(graph, scale, offset))]
        for form, graph in graphs(network, examples, span, stretch=stretch).items()
    }
    return Fit(forms.pop(INT8), description, forms)
