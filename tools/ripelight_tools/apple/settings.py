"""The parameters of `apple-cnn`."""

from typing import Annotated, Literal

import msgspec

from ripelight_tools.methods.tuning import Parameters

Depth = Literal["dense", "conv3", "conv2", "conv1"]  # the first layer that learns


class FineTuning(Parameters, frozen=True):
    pretrained: bool | str = True  # the shipped networks, none, or a file from `photons pretrain`
    depth: Depth = "conv3"
    steps: Annotated[int, msgspec.Meta(ge=0, le=1_000_000)] = 600  # of fine-tuning
