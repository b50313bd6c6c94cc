"""`--method auto`: the mean of three families of models, less any that is clearly worse than the best.

The best score among many flexible candidates is mostly luck, and such winners fail first when spectra
drift. So candidates are averaged, and held-out errors only weed out.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace as changed

from ripelight.spectra.arrays import Floats
from ripelight.spectra.steps import Bin
from ripelight_tools.data.means import fruit_means
from ripelight_tools.data.samples import Samples
from ripelight_tools.methods.method import Fit
from ripelight_tools.methods.ridges import Bend, Ridges, day_offsets
from ripelight_tools.methods.treatments import Treatment, on_fewer_points, treatments
from ripelight_tools.methods.tuning import Candidate, losses, some_fruit

RANKING_ROWS = 400  # plenty to rank the pre-treatments, and to weigh the bands
MANY_ROWS = 800  # from here each member costs more, and neither the ranking nor one odd fruit matters much
BROAD_POINTS = 96
NEAR = 1.3  # a member's loss is within this of its family's best
KEPT, DROPPED = 2.0, 3.0  # a family's share fades between these multiples of the least loss
FARTHEST = 1.5  # times the usual error: how far one laboratory value may pull a fit


class _Plan(NamedTuple):
    """What a family is to fit."""

    name: str
    share: float
    treatments: list[Treatment]
    bend: Bend | None = None  # of a kernel

    def fit(self, ridges: Ridges, most: int | None = None) -> "_Family":
        members = [
            ridges.curved(each, self.bend) if self.bend else ridges.straight(each)
            for each in self.treatments[:most]
        ]
        members = [each for each in members if each.loss <= NEAR * min(other.loss for other in members)]
        held_out = np.mean([each.held_out for each in members], axis=0)
        return _Family(self, members, held_out, float(losses(ridges.samples, held_out).mean()))


class _Family(NamedTuple):
    plan: _Plan
    members: list[Candidate]
    held_out: Floats
    loss: float


def _plans(samples: Samples, seed: int) -> tuple[list[_Plan], float]:
    """The families' pre-treatments and kernels, and the size of a day's offset."""
    share = max(RANKING_ROWS / len(samples), 20 / len(samples.fruit_rows))
    few = samples.take(some_fruit(samples, share, seed)) if share < 1 else samples
    lines, curves = (3, 1) if len(samples) > MANY_ROWS else (5, 3)
    chooser, binning = Ridges(few, seed, day_offsets(few)[-1]), Bin(BROAD_POINTS)
    options = treatments(few.spectra)
    straight = _Plan("ridge regression", 1.5, chooser.rank(options)[:lines])
    weighted = [*map(chooser.weighted, chooser.rank(options, standardised=True)[:curves])]
    binned = [Treatment(each.name, [binning, *each.steps]) for each in treatments(binning.apply(few.spectra))]
    broad = chooser.rank(binned)[:curves]
    offsets, *others = day_offsets(samples)
    if others:
        offsets = min([offsets, *others], key=lambda each: straight.fit(Ridges(samples, seed, each)).loss)
    best_bend = Ridges(few, seed, offsets).best_bend
    return [
        straight,
        _Plan("kernel ridge with weighted bands", 1, weighted, best_bend(weighted[0])),
        _Plan("kernel ridge with broad bands", 1, broad, best_bend(broad[0])),
    ], offsets


def _shares(families: list[_Family]) -> Floats:
    loss = np.array([family.loss for family in families]) + 1e-300
    loss /= loss.min()
    shares: Floats = np.interp(loss, [KEPT, DROPPED], [1, 0]) / loss * [each.plan.share for each in families]
    return shares / float(shares.sum())


def _tempered(samples: Samples, plans: list[_Plan], seed: int) -> Samples:
    """With each laboratory value that lies far from its held-out reading drawn nearer (Huber 1964).

    Only the fit sees these values. Errors and intervals are always measured against the laboratory's own.
    """
    ridges = Ridges(replace(samples, day=None), seed)  # a whole day's bias makes none of its fruit odd
    families = [plan.fit(ridges, most=1) for plan in plans]
    errors = samples.y - _shares(families) @ [family.held_out[:, 0] for family in families]
    reach = FARTHEST * np.sqrt(np.mean(errors**2))
    excess = errors - errors.clip(-reach, reach)
    return replace(samples, y=samples.y - excess + excess.mean())  # a lot's mean must stay unbiased


@on_fewer_points
def fit_auto(samples: Samples, seed: int) -> Fit:
    samples = fruit_means(samples)
    plans, offsets = _plans(samples, seed)
    if not samples.classes and len(samples) <= MANY_ROWS:
        samples = _tempered(samples, plans, seed)
    ridges = Ridges(samples, seed, offsets)
    families = [plan.fit(ridges) for plan in plans]
    kept = [pair for pair in zip(_shares(families).tolist(), families, strict=True) if pair[0]]
    members = [
        changed(each.member(), weight=share / len(family.members))
        for share, family in kept
        for each in family.members
    ]
    said = [
        f"{share:.0%} {family.plan.name} on {family.members[0].name}"
        + f" and {len(family.members) - 1} more" * (len(family.members) > 1)
        for share, family in kept
    ]
    return Fit(members, f"a blend of {'; '.join(said)}")
