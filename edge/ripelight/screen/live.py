"""What the page shows of the device now."""

import numpy as np

from ripelight.snapshot import Snapshot
from ripelight.status import Spectrum

_SPECTRUM_POINTS = 256


def state(snapshot: Snapshot) -> dict[str, object]:
    return {**vars(snapshot), "spectrum": snapshot.spectrum and thin(snapshot.spectrum)}


def thin(spectrum: Spectrum) -> dict[str, object]:
    """Means of neighbouring points: as many as a chart can show."""
    starts = np.arange(0, len(spectrum.values), -(-len(spectrum.values) // _SPECTRUM_POINTS))
    counts = np.diff(starts, append=len(spectrum.values))
    nm, values = (
        np.add.reduceat(a, starts, dtype=float) / counts for a in (spectrum.wavelengths, spectrum.values)
    )
    return {"nm": nm.round(1).tolist(), "values": values.round(6).tolist(), "quantity": spectrum.quantity}
