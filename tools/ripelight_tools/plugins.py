"""The one hook for a method that needs more than spectra. A recipe asks for it with a table of its name."""

from pathlib import Path
from typing import Any, ClassVar, Protocol

from ripelight.errors import InputError
from ripelight.settings_file import convert_settings
from ripelight_tools.data.dataset import Dataset
from ripelight_tools.methods.method import Method
from ripelight_tools.methods.registry import PLUGINS, load
from ripelight_tools.report.tables import Table
from ripelight_tools.training.options import Options
from ripelight_tools.training.preparation import TrainingData


class Plugin(Protocol):
    baselines: ClassVar[tuple[str, ...]]  # what a row's `input` may name

    def prepare(self, dataset: Dataset, options: Options, **own: Any) -> TrainingData:
        """In place of `training.preparation.prepare`."""

    def baseline(self, data: TrainingData, name: str) -> TrainingData:
        """The same fruit, with the input that a row names."""

    def appendix(self, method: Method, data: TrainingData, seed: int) -> list[str | Table]:
        """What a comparison adds about the recipe's own method."""


def take_plugin(document: dict[str, Any], path: Path) -> Plugin | None:
    """Take its table out of a recipe's document."""
    for name, (kind, _) in PLUGINS.items():
        if name in document:
            plugin: Plugin = convert_settings(document.pop(name), load(kind), Path(f"{path}: {name}"))
            return plugin
    return None


def take_options(keywords: dict[str, Any], plugin: Plugin | None) -> dict[str, Any]:
    """Take the plug-ins' options out of the keywords."""
    taken: dict[str, Any] = {}
    for name, (kind, options) in PLUGINS.items():
        given = {option: value for option in options if (value := keywords.pop(option, None))}
        if given and not isinstance(plugin, load(kind)):
            raise InputError(f"{', '.join(f'--{option}' for option in options)} need --recipe {name}")
        taken |= given
    return taken
