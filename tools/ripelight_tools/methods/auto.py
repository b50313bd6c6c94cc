"""`--method auto`: the mean of four families of models, less any that is clearly worse than the best.

The best score among many flexible candidates is mostly luck, and such winners fail first when spectra
drift. So candidates are averaged, and held-out errors only weed out.
"""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from ripelight_tools.data.means import fruit_means
from ripelight_tools.data.samples import Samples
from ripelight_tools.methods.method import Fit
from ripelight_tools.methods.ridges import Ridges, day_offsets
from ripelight_tools.methods.treatments import on_fewer_points
from ripelight_tools.methods.tuning import Candidate, losses, some_fruit
from ripelight_tools.methods.weighted import tune_weighted

RANKING_ROWS = 400  # plenty to rank the pre-treatments
NEAR = 1.3  # a member's loss is within this of its family's best
KEPT, DROPPED = 1.5, 2.0  # a family's share fades between these multiples of the least loss
FLATTERY = 1.3  # PLS is tuned on the very folds that judge it, and the ridges are not


class _Family(NamedTuple):
    name: str
    share: float
    members: list[Candidate]
    loss: float


def _family(
    samples: Samples, name: str, share: float, members: list[Candidate], flattery: float = 1
) -> _Family:
    members = [each for each in members if each.loss <= NEAR * min(other.loss for other in members)]
    loss = losses(samples, np.mean([each.held_out for each in members], axis=0)).mean()
    return _Family(name, share, members, flattery * float(loss))


def _families(samples: Samples, seed: int) -> list[_Family]:
    share = max(RANKING_ROWS / len(samples), 20 / len(samples.fruit_rows))
    few = samples.take(some_fruit(samples, share, seed)) if share < 1 else samples
    plain, standard = Ridges(few, seed, day_offsets(few)[-1]).rank()
    # On many fruit each member costs more, and the ranking matters less.
    most, curves, weighted = (3, 1, 1) if len(samples) > 2 * RANKING_ROWS else (5, 3, 4)
    tried = []
    for offsets in day_offsets(samples):
        ridges = Ridges(samples, seed, offsets)
        tried.append(
            (_family(samples, "ridge regression", 1.5, [*map(ridges.straight, plain[:most])]), ridges)
        )
    straight, ridges = min(tried, key=lambda pair: pair[0].loss)
    families = [straight]
    for name, standardised, options in (
        ("kernel ridge", False, plain),
        ("standardised kernel ridge", True, standard),
    ):
        bend = Ridges(few, seed, ridges.offsets).best_bend(options[0], standardised)
        members = [ridges.curved(option, standardised, *bend) for option in options[:curves]]
        families.append(_family(samples, name, 1, members))
    members = [tune_weighted(samples, option, ridges.masks) for option in plain[:weighted]]
    return [*families, _family(samples, "band-weighted PLS", 0.7, members, FLATTERY)]


@on_fewer_points
def fit_auto(samples: Samples, seed: int) -> Fit:
    families = _families(fruit_means(samples), seed)
    loss = np.array([family.loss for family in families]) + 1e-300
    loss /= loss.min()
    shares = np.interp(loss, [KEPT, DROPPED], [1, 0]) / loss**2 * [family.share for family in families]
    kept = [pair for pair in zip((shares / shares.sum()).tolist(), families, strict=True) if pair[0]]
    members = [
        replace(each.member(), weight=share / len(family.members))
        for share, family in kept
        for each in family.members
    ]
    said = [
        f"{share:.0%} {family.name} on {family.members[0].name}"
        + f" and {len(family.members) - 1} more" * (len(family.members) > 1)
        for share, family in kept
    ]
    return Fit(members, f"a blend of {'; '.join(said)}")
