"""What a training method is."""

from collections.abc import Callable
from dataclasses import dataclass, field

from ripelight.model.predictors import Member
from ripelight_tools.data.samples import Samples

INT8 = "int8"


@dataclass(frozen=True)
class Fit:
    members: list[Member]
    description: str  # what was chosen, for people
    # For a quantized network: other forms by name, to try in turn if int8 costs too much. The last is float.
    fallbacks: dict[str, list[Member]] = field(default_factory=dict)


@dataclass(frozen=True)
class Method:
    """`fit(samples, seed)` makes every choice from those samples alone, so folds measure it honestly.

    If `fit` is a msgspec Struct, its fields are the parameters that a recipe may set.
    """

    name: str
    fit: Callable[[Samples, int], Fit]
    threads: bool = True  # False if fits share state, such as Keras's seed, and must run one by one
    colour: bool = False  # it reads colour moments too, where the data has them
    cross_validate: bool = True  # False lets `compare` fit a costly method once, if there is a test part
    baseline: str = ""  # the other input that it learns from, which a plug-in supplies; it makes no bundle
