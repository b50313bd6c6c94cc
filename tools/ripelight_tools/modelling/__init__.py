"""The library's `train` and `compare`: data, methods, one evaluation each, and a bundle or a table."""

from ripelight_tools.modelling.comparing import Comparison, compare
from ripelight_tools.modelling.several import TrainedTargets, train
from ripelight_tools.modelling.training import Trained

__all__ = ["Comparison", "Trained", "TrainedTargets", "compare", "train"]
