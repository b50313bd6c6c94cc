"""`--method auto`: a blend of the best PLS models, which more flexible ones must clearly beat to join.

The best cross-validation score among many flexible candidates is mostly luck, and such winners fail first
when spectra drift. So candidates are averaged by family, and a family enters only on a paired test.
"""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from ripelight.spectra.arrays import Floats
from ripelight_tools.data.samples import Samples
from ripelight_tools.methods.challengers import tune_kernel, tune_weighted
from ripelight_tools.methods.method import Fit
from ripelight_tools.methods.pls import Candidate, rank_pls
from ripelight_tools.methods.tuning import inner_masks, losses

Blend = list[tuple[float, Candidate]]

FAMILY = 5  # the most members from one family
NEAR = 1.3  # a member's loss is within this of its family's best
STANDARD_ERRORS = 2.0
JOIN, REPLACE = 0.05, 0.15  # the share of the loss that a family must save, to take half and to take all


def _family(candidates: Sequence[Candidate]) -> Blend:
    ranked = sorted(candidates, key=lambda candidate: candidate.loss)[:FAMILY]
    near = [candidate for candidate in ranked if candidate.loss <= NEAR * ranked[0].loss]
    return [(1 / len(near), candidate) for candidate in near]


def _losses(samples: Samples, blend: Blend) -> Floats:
    return losses(samples, np.sum([weight * candidate.held_out for weight, candidate in blend], axis=0))


def _clearly_better(samples: Samples, new: Blend, old: Blend, share: float) -> bool:
    before = _losses(samples, old)
    gain = before - _losses(samples, new)
    return bool(gain.mean() > max(share * before.mean(), STANDARD_ERRORS * gain.std() / len(gain) ** 0.5))


def _challenge(samples: Samples, holder: Blend, challenger: Blend) -> Blend:
    both = [(weight / 2, candidate) for weight, candidate in holder + challenger]
    if _clearly_better(samples, challenger, both, REPLACE):
        return challenger
    return both if _clearly_better(samples, both, holder, JOIN) else holder


def fit_auto(samples: Samples, seed: int) -> Fit:
    masks = inner_masks(samples, seed)
    linear = rank_pls(samples, masks)
    # With many rows each trial costs more, and the ranking of treatments is surer.
    starts = linear[: 10 if len(samples) <= 1000 else 3]
    blend = _family(linear)
    for tune in (tune_weighted, tune_kernel):
        blend = _challenge(samples, blend, _family([tune(samples, start, masks) for start in starts]))
    shares = "; ".join(f"{weight:.0%} {candidate.name}" for weight, candidate in blend)
    members = [replace(candidate.member(), weight=weight) for weight, candidate in blend]
    return Fit(members, f"a blend of {shares}" if len(blend) > 1 else blend[0][1].name)
