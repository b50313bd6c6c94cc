"""Gradient-boosted trees. XGBoost grows them, and they are copied into arrays for the device."""

import json
from typing import Annotated

import msgspec
import numpy as np
import xgboost

from ripelight.model.predictors import Member, Trees
from ripelight.spectra.arrays import Floats
from ripelight_tools.data.samples import Samples
from ripelight_tools.methods.method import Fit
from ripelight_tools.methods.tuning import Parameters, Rounds, target_scaling

COLUMNS = 100  # that a tree may choose from; in a denser spectrum, neighbours say the same


def as_arrays(booster: xgboost.Booster, depth: int, bias: Floats) -> Trees:
    """XGBoost's JSON has one tree a score in each round, and a leaf's value in place of its threshold."""
    trees = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]
    left, right, columns, conditions = (
        np.concatenate([tree[key] for tree in trees])
        for key in ("left_children", "right_children", "split_indices", "split_conditions")
    )
    sizes = [len(tree["left_children"]) for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    children = np.column_stack([left, right]) + np.repeat(roots, sizes)[:, None]
    leaves = np.flatnonzero(left < 0)
    children[leaves] = leaves[:, None]
    return Trees(
        roots=roots.reshape(-1, len(bias)),
        columns=columns,
        thresholds=conditions.astype(np.float32),
        children=children,
        values=np.where(left < 0, conditions, 0),
        depth=depth,
        bias=bias,
    )


class Boosting(Parameters, frozen=True):
    rounds: Rounds = 200
    depth: Annotated[int, msgspec.Meta(ge=1, le=12)] = 4
    rate: Annotated[float, msgspec.Meta(gt=0, le=1)] = 0.1

    def grow(self, x: Floats, y: Floats, classes: int, seed: int) -> xgboost.Booster:
        settings = {
            "max_depth": self.depth,
            "eta": self.rate,
            "subsample": 0.8,
            "colsample_bytree": min(1, COLUMNS / x.shape[1]),
            "max_bin": 64,
            "base_score": 0,
            "seed": seed,
            "nthread": 1,  # the folds run side by side
            **({"objective": "multi:softprob", "num_class": classes} if classes else {}),
        }
        return xgboost.train(settings, xgboost.DMatrix(x, y, nthread=1), self.rounds)

    def __call__(self, samples: Samples, seed: int) -> Fit:
        classes = len(samples.classes)
        scale, offset = target_scaling(samples)
        booster = self.grow(samples.x, (samples.y - offset) / scale, classes, seed)
        trees = as_arrays(booster, self.depth, np.full(classes or 1, offset, float))
        trees.values[:] *= scale
        return Fit([Member([], trees)], f"XGBoost with {self.rounds} rounds of depth {self.depth}")
