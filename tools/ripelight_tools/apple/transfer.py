"""What pre-training gains: how often each depth of fine-tuning calls the flesh's classes right."""

import numpy as np
from msgspec.structs import replace as changed

from ripelight_tools.apple import network
from ripelight_tools.apple.gallery import classify
from ripelight_tools.apple.quality import fine_tune
from ripelight_tools.apple.samples import AppleSamples
from ripelight_tools.apple.settings import FineTuning
from ripelight_tools.methods.tuning import inner_masks
from ripelight_tools.progress import progress
from ripelight_tools.report.tables import Table

FOLDS = 3
_SCRATCH_STEPS = 3  # times as many as fine-tuning takes, so that haste is not what is measured


def transfer_table(settings: FineTuning, samples: AppleSamples, seed: int) -> Table:
    """`samples` are apples whose optical properties are known."""
    variants = {
        "no transfer: from nothing": changed(
            settings, pretrained=False, steps=settings.steps * _SCRATCH_STEPS
        ),
        "pre-trained, not fine-tuned": changed(settings, steps=0),
        "fine-tuned: dense": changed(settings, depth="dense"),
        "fine-tuned: conv3, dense": changed(settings, depth="conv3"),
        "fine-tuned: conv2, conv3, dense": changed(settings, depth="conv2"),
    }
    masks = inner_masks(samples, seed, FOLDS)
    table: Table = [["network", "absorption class", "scattering class"]]
    for name, variant in progress(variants.items(), "transfer", "depth"):
        right = []
        for mask in masks:
            model, _ = fine_tune(variant, samples.take(mask), seed)
            x, flesh = samples.take(~mask).labelled()
            right.append(network.classes(model, x) == classify(flesh))
        table.append([name, *np.vstack(right).mean(axis=0).tolist()])
    return table
