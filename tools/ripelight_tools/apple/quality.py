"""From a stack of pictures to Brix or firmness: fine-tune the network, then weigh its features by PLS."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ripelight.cubes.source_images import SIDE
from ripelight.errors import InputError
from ripelight.model.predictors import BandNetwork, Linear, Member
from ripelight.spectra.arrays import Floats
from ripelight.spectra.steps import Brightness, Scale
from ripelight_tools.apple import network
from ripelight_tools.apple.gallery import LOG
from ripelight_tools.apple.samples import AppleSamples
from ripelight_tools.apple.settings import FineTuning
from ripelight_tools.apple.weights import SHIPPED, load_weights
from ripelight_tools.chemometrics.pls import fit_pls
from ripelight_tools.data.samples import Samples
from ripelight_tools.methods.method import INT8, Fit
from ripelight_tools.methods.networks.backend import keras
from ripelight_tools.methods.networks.quantize import graphs
from ripelight_tools.methods.pls import plain_pls

RATE = 2e-3
EXAMPLES = 1000  # pictures that set the int8 ranges


def fine_tune(settings: FineTuning, samples: AppleSamples, seed: int) -> tuple[keras.Model, str]:
    """The network for these apples, and how it came about."""
    x, flesh = samples.labelled()
    if settings.pretrained is False:
        if not len(x):
            raise InputError("a network that is not pre-trained needs optical properties: give --optics")
        model, depth = network.build(None, seed), network.FIRST
    else:
        path = SHIPPED if settings.pretrained is True else Path(settings.pretrained)
        model, depth = network.build(load_weights(path, samples.lighting), seed), settings.depth
    if not (len(x) and settings.steps):
        return model, "not fine-tuned"
    network.learn(model, x, flesh, depth, settings.steps, RATE, seed)
    return model, f"fine-tuned from {depth}" if settings.pretrained else "trained from nothing"


def _weigh(features: Floats, samples: AppleSamples, components: int | None, seed: int) -> tuple[Linear, int]:
    """PLS from all bands' features to the number, and its count of components, tuned unless given."""
    spread = features.std(axis=0)
    scale = Scale(features.mean(axis=0), 1 / (spread + 0.05 * spread.mean()))
    y = samples.measured if samples.edges else samples.y
    scaled = replace(samples, x=scale.apply(features), y=y, classes=())
    if components is None:
        components = plain_pls(scaled, seed).components
    pls = fit_pls(scaled.x, scaled.targets, components).linear(components)
    weights = pls.weights * scale.factor[:, None]
    return Linear(weights, pls.bias - scale.offset @ weights), components


def binned(number: Linear, edges: tuple[float, ...]) -> Linear:
    """Scores whose highest is the number's bin: each bin's exceeds the one before by (number - edge)."""
    ranks = np.arange(len(edges) + 1)
    return Linear(number.weights * ranks, number.bias * ranks - np.cumsum([0, *edges]))


def fit_apple(settings: FineTuning, samples: Samples, seed: int) -> Fit:
    if not isinstance(samples, AppleSamples):
        raise InputError("apple-cnn needs cubes of a lit spot, through --recipe apple")
    model, history = fine_tune(settings, samples, seed)
    # A dim white looks much like a clear skin, so no guard can catch it: the number must not depend on it.
    steps, x = samples.treat([Brightness(float(np.median(samples.x.mean(axis=1)))), LOG])
    pictures = x.reshape(-1, SIDE * SIDE)
    examples = pictures[np.random.default_rng(seed).permutation(len(pictures))[:EXAMPLES]]
    forms, components = {}, None
    for form, graph in graphs(network.feature_network(model, examples), examples, stretch=False).items():
        # Each head learns from its own graph's features, so it meets no rounding that is new to it.
        head, components = _weigh(graph.run(pictures).reshape(len(samples), -1), samples, components, seed)
        head = binned(head, samples.edges) if samples.edges else head
        forms[form] = [Member(steps, BandNetwork(graph, SIDE * SIDE, head))]
    return Fit(forms.pop(INT8), f"apple CNN, {history}; PLS with {components} components", forms)
