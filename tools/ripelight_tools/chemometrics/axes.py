"""Principal axes. Turning rows onto them changes no distance, and leaves no more columns than rows."""

import numpy as np

from ripelight.spectra.arrays import Floats


def strong_axes(gram: Floats, least: float) -> tuple[Floats, Floats]:
    """Eigenvalues and their axes, strongest first, down to that share of the strongest."""
    strengths, axes = np.linalg.eigh(gram)
    kept = np.flatnonzero(strengths > least * strengths[-1])[::-1]
    return strengths[kept], axes[:, kept]


def whitening(gram: Floats, least: float) -> Floats:
    """What turns a kernel's similarities into features whose products are the kernel (Nystroem)."""
    strengths, axes = strong_axes(gram, least)
    return axes / np.sqrt(strengths)


def principal_axes(centred: Floats) -> Floats:
    """(columns, axes), without those that hold only rounding error."""
    if len(centred) < centred.shape[1]:
        return centred.T @ whitening(centred @ centred.T, 1e-13)
    return strong_axes(centred.T @ centred, 1e-13)[1]
