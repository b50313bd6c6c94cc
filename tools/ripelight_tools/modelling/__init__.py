"""The library's `train` and `compare`: data, methods, one evaluation each, and a bundle or a table."""

from ripelight_tools.modelling.comparing import Comparison, compare
from ripelight_tools.modelling.training import Trained, train

__all__ = ["Comparison", "Trained", "compare", "train"]
