"""A 2 GB cube of simulated fruit to mean spectra, against Spectral Python with SciPy, in each interleave."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ripelight.cubes.envi import write_cube

LINES, SAMPLES, BANDS = 4400, 1024, 224
WAVELENGTHS = np.linspace(400, 1000, BANDS)

# getrusage would count the parent's peak too.
_PEAK = "; print(next(line for line in open('/proc/self/status') if 'VmHWM' in line).split()[1])"
_OURS = "from ripelight.cli import main; main(['convert', 'a.hdr', '--out', 'a.csv'], standalone_mode=False)"
# As a careful user would write it: memory-mapped, and correcting only each fruit's own pixels.
_PEER = """
import numpy as np, spectral
from scipy import ndimage
raw, white, dark = (spectral.open_image(f"{name}.hdr").open_memmap() for name in ("a", "white", "dark"))
white, dark = white.mean(axis=0, dtype="f4"), dark.mean(axis=0, dtype="f4")
labels, _ = ndimage.label((raw[..., 149] - dark[:, 149]) / (white - dark)[:, 149] > 0.2)
means = [
    ((raw[box] - dark[box[1]]) / (white - dark)[box[1]])[labels[box] == number].mean(axis=0, dtype="f8")
    for number, box in enumerate(ndimage.find_objects(labels), 1)
]
np.save("peer.npy", means)"""


def _save(folder: Path, interleave: str) -> None:
    for name, level in (("white", 3600), ("dark", 100)):
        write_cube(folder / f"{name}.hdr", np.full((20, SAMPLES, BANDS), level, np.uint16), WAVELENGTHS, {})
    lines, samples = np.ogrid[:LINES, :SAMPLES]
    fruit = np.hypot(lines % 440 - 220, samples % 512 - 256) < 200
    picture = np.where(fruit, np.random.default_rng(0).integers(2000, 2400, fruit.shape), 200).astype(
        np.uint16
    )
    colour = np.arange(BANDS, dtype=np.uint16)
    fields = {"lines": str(LINES), "interleave": interleave}
    write_cube(folder / "a.hdr", np.zeros((1, SAMPLES, BANDS), np.uint16), WAVELENGTHS, fields)
    with (folder / "a.raw").open("wb") as file:
        for index in range(BANDS if interleave == "bsq" else LINES):
            if interleave == "bsq":
                file.write((picture + colour[index]).tobytes())
            else:
                line = picture[index] + colour[:, None]
                file.write((line if interleave == "bil" else line.T).tobytes())
        os.fsync(file.fileno())  # else the first reader competes with the writing


def _run(code: str, folder: Path) -> tuple[float, float]:
    """Seconds, and the most megabytes resident."""
    start = time.perf_counter()
    done = subprocess.run([sys.executable, "-c", code + _PEAK], cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start, int(done.stdout) / 1000


def main() -> None:
    print("| 2 GB cube | Ripelight, s | MB | Spectral Python, s | MB | Ratio |\n|---|---|---|---|---|---|")
    with TemporaryDirectory() as name:
        folder = Path(name)
        for interleave in ("bil", "bip", "bsq"):
            _save(folder, interleave)
            (ours, our_mb), (peer, peer_mb) = _run(_OURS, folder), _run(_PEER, folder)
            means = np.loadtxt(folder / "a.csv", delimiter=",", skiprows=1, usecols=range(-BANDS, 0))
            np.testing.assert_allclose(means, np.load(folder / "peer.npy"), rtol=1e-4)
            cells = f"{ours:.1f} | {our_mb:.0f} | {peer:.1f} | {peer_mb:.0f} | {peer / ours:.1f}"
            print(f"| {interleave.upper()} | {cells} |")


if __name__ == "__main__":
    main()
