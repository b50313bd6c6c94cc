"""The grid's cases as the network sees them: small pictures, with the optical properties of their flesh."""

import numpy as np

from ripelight.cubes.source_images import SIDE, folding
from ripelight.spectra.arrays import Bools, Floats, Ints
from ripelight.spectra.steps import Log
from ripelight_tools.apple.camera import FRAME, RADIUS, SCENE, Camera
from ripelight_tools.photons.grid import CASES, COLUMNS, FLESH_MUA, FLESH_MUS

LOG = Log(floor=2e-4)  # about a good camera's noise
FLESH = CASES[:, [COLUMNS.index("flesh_mua"), COLUMNS.index("flesh_mus")]]
_PER_CAMERA = 25


def classify(flesh: Floats) -> Ints:
    """The classes of (absorption, scattering) rows. Their edges lie midway on a log scale."""
    edges = [np.sqrt(np.multiply(centres[1:], centres[:-1])) for centres in (FLESH_MUA, FLESH_MUS)]
    return np.column_stack(
        [np.digitize(values, between) for values, between in zip(flesh.T, edges, strict=True)]
    )


def held_out_cases(seed: int) -> Bools:
    """A fifth of the combinations, each with all of its skin thicknesses and flesh absorptions."""
    kept_apart = [COLUMNS.index(name) for name in ("skin_mua", "skin_mus", "flesh_mus")]
    _, combination = np.unique(CASES[:, kept_apart], axis=0, return_inverse=True)
    held_out: Bools = np.random.default_rng(seed).permutation(combination.max() + 1)[combination] % 5 == 0
    return held_out


def between_classes(pictures: Floats, flesh: Floats, generator: np.random.Generator) -> tuple[Floats, Floats]:
    """Move each case to another flesh absorption in its class; the cases come in fours, one of each class.

    A network that has seen only four absorptions learns to ignore small changes, and sugar is a small
    change. In diffusion, log brightness is linear in the root of absorption, which makes the pictures.
    """
    count = len(FLESH_MUA)
    moved = flesh * np.exp(generator.uniform(-0.65, 0.65, (len(flesh), 1)) * [1, 0])
    roots, root = np.sqrt(FLESH_MUA), np.sqrt(moved[:, 0])
    below = np.clip(np.digitize(root, roots) - 1, 0, count - 2)
    share = ((root - roots[below]) / np.diff(roots)[below]).astype(np.float32)[:, None, None]
    logs, first = np.log(np.maximum(pictures, 1e-7)), np.arange(len(flesh)) // count * count + below
    return np.exp(logs[first] * (1 - share) + logs[first + 1] * share), moved


def clean_rows(pictures: Floats) -> Floats:
    """Scenes as a perfect camera would give them to the network."""
    fold = folding(SCENE / 2, RADIUS, SCENE)
    return LOG.apply(fold @ pictures @ fold.T).reshape(len(pictures), -1)


def camera_rows(pictures: Floats, generator: np.random.Generator) -> Floats:
    """Scenes through many cameras, with blur, noise, and a source that is found not quite exactly."""
    folded = np.empty((len(pictures), SIDE, SIDE), np.float32)
    for some in np.array_split(generator.permutation(len(pictures)), -(-len(pictures) // _PER_CAMERA)):
        camera = Camera.random(generator)
        radius = RADIUS * generator.normal(1, 0.01)
        down, across = (folding(at + generator.normal(0, 0.1), radius, FRAME) for at in camera.centre)
        folded[some] = down @ camera.photograph(pictures[some], generator) @ across.T
    return LOG.apply(folded).reshape(len(pictures), -1)
