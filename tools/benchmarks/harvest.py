"""How often the harvest forecast's limits hold the true date, and what it says of real grapes."""

from datetime import date, timedelta
from statistics import NormalDist
from typing import NamedTuple

import click
import numpy as np

from benchmarks.shared import SHARED
from ripelight_tools.office.harvest.forecast import forecast, forecast_rows, ranked
from ripelight_tools.office.harvest.sheet import sheet_visits
from ripelight_tools.office.harvest.visit import Visit
from ripelight_tools.readers.sheet import read_sheet

FIRST, LEAST, SHARE = date(2026, 9, 7), 15.0, 0.9


class Trial(NamedTuple):
    dated: float  # the share of blocks that got a date
    held: float  # of those, the share whose limits hold the true one
    width: float  # the median, in days


def trial(blocks: int, visit_error: float, gains: tuple[float, float], seed: int = 0) -> Trial:
    """Simulated blocks with four weekly visits of 30 fruit. Rising ones are ready within the next month."""
    rng = np.random.default_rng(seed)
    held, widths = [], []
    for _ in range(blocks):
        gain, spread, true_day = rng.uniform(*gains) / 7, rng.uniform(0.8, 1.6), rng.uniform(21, 49)
        wanted = LEAST + NormalDist().inv_cdf(SHARE) * spread
        visits = []
        for day in (0, 7, 14, 21):
            mean = wanted + gain * (day - true_day) if gain > 0 else wanted - 1 + gain * day
            fruit = rng.normal(mean + rng.normal(0, visit_error), spread, 30)
            visits.append(Visit(FIRST + timedelta(day), 30, fruit.mean(), fruit.std(ddof=1)))
        found = forecast("", visits, LEAST, SHARE)
        if found.earliest and found.latest:
            held.append(found.earliest <= FIRST + timedelta(round(true_day)) <= found.latest)
            widths.append((found.latest - found.earliest).days)
    return Trial(len(held) / blocks, sum(held) / max(len(held), 1), float(np.median(widths or [0])))


@click.command()
@click.option("--blocks", default=2000)
def main(blocks: int) -> None:
    print("| Error between visits | Given a date | Limits hold | Width | Flat, dated | Falling, dated |")
    for error in (0.0, 0.15, 0.3, 0.5):
        rising, flat, falling = (trial(blocks, error, g) for g in ((0.5, 1.2), (0, 0), (-0.5, -0.1)))
        print(
            f"| {error} | {rising.dated:.0%} | {rising.held:.1%} | {rising.width:.0f} days "
            f"| {flat.dated:.1%} | {falling.dated:.1%} |"
        )
    if (grapes := SHARED / "data" / "grape_ripening.csv").exists():
        cultivars, _ = sheet_visits(read_sheet(grapes), "brix")
        for dates in (3, 5):
            print(f"\nGrapes from {dates} dates, for 90% at 20 °Brix")
            first = {name: sorted(visits)[:dates] for name, visits in cultivars.items()}
            for row in forecast_rows(ranked(first, 20, SHARE)):
                print(*row, sep=",")


if __name__ == "__main__":
    main()
