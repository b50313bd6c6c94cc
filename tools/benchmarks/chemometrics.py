"""CARS, the sample splits and Monte Carlo PLS against their peers, on one core and simulated pomelos."""

import time
from collections.abc import Callable, Iterator
from timeit import repeat

import numpy as np
from astartes.samplers import SPXY, KennardStone
from ikpls.numpy import PLS
from n4m.feature_selection.wrapper import CARS
from threadpoolctl import threadpool_limits

from ripelight.emulator.simulate import simulate
from ripelight.spectra.arrays import Bools, Floats
from ripelight.spectra.steps import Bin
from ripelight_tools.chemometrics.cars import cars
from ripelight_tools.chemometrics.outliers import error_spread, random_masks
from ripelight_tools.chemometrics.splits import kennard_stone, spxy
from ripelight_tools.data.folds import training_masks

COMPONENTS, FOLDS, RUNS, FITS = 10, 5, 50, 5000
Work = Callable[[], object]
Race = tuple[str, str, Work, Work]  # the job, the peer, its work and ours


def ikpls_loop(x: Floats, y: Floats, masks: Bools) -> None:
    model = PLS(scale_X=False, scale_Y=False, copy=False)  # its first algorithm is the faster on wide rows
    for mask in masks:
        model.fit(x[mask], y[mask], COMPONENTS)
        model.predict(x[~mask], COMPONENTS)


def splits(x: Floats, y: Floats) -> Iterator[Race]:
    """astartes always orders every row, so we do too."""
    yield "Kennard-Stone", "astartes", lambda: KennardStone(x, y, None, {}), lambda: kennard_stone(x, len(x))
    yield "SPXY", "astartes", lambda: SPXY(x, y, None, {}), lambda: spxy(x, y, len(x))


def resampling(x: Floats, y: Floats) -> Iterator[Race]:
    rows, generator = np.arange(len(x)), np.random.default_rng(0)
    folds, masks = training_masks(rows % FOLDS), random_masks(rows, FITS, generator)
    yield (
        f"CARS, {RUNS} runs",
        "nirs4all-methods",
        lambda: CARS(n_components=COMPONENTS, n_iterations=RUNS, n_folds=FOLDS).fit(x, y),
        lambda: cars(x, y[:, None], COMPONENTS, folds, random_masks(rows, RUNS, generator), generator),
    )
    yield (
        f"{FITS:,} Monte Carlo fits",
        "ikpls",
        lambda: ikpls_loop(x, y, masks),
        lambda: error_spread(x, y[:, None], COMPONENTS, masks),
    )


def least_seconds(work: Work) -> float:
    """Of processor time, and the best of five unless one run is long enough to trust."""
    first = repeat(work, timer=time.process_time, number=1, repeat=1)[0]
    return first if first > 1 else min(repeat(work, timer=time.process_time, number=1, repeat=5))


def main() -> None:
    fruit = list(simulate("pomelo", 2000))
    spectra = np.array([each.scans[0].spectrum for each in fruit], float)
    brix = np.array([each.truth["brix"] for each in fruit])
    print("| Job | Spectra | Peer | Peer, ms | Ripelight, ms | Ratio |\n|---|---|---|---|---|---|")
    for races, sizes in (
        (resampling, ((200, 250), (200, 2048), (1000, 250))),
        (splits, ((300, 250), (300, 2048), (2000, 250), (2000, 2048))),
    ):
        for rows, points in sizes:
            for job, peer, *works in races(Bin(points).apply(spectra[:rows]), brix[:rows]):
                with threadpool_limits(1):
                    theirs, ours = (1000 * least_seconds(work) for work in works)
                cells = (job, f"{rows:,} x {points:,}", peer, f"{theirs:,.1f}", f"{ours:,.1f}")
                print(f"| {' | '.join(cells)} | {theirs / ours:.1f} |", flush=True)


if __name__ == "__main__":
    main()
