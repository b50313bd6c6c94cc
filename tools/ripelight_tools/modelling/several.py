"""`train` as callers have it: for one target, or for several from one reading of the data."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, overload

from ripelight.errors import InputError
from ripelight.files import check_writable
from ripelight_tools.data.columns import fold
from ripelight_tools.data.groups import MIN_FRUIT
from ripelight_tools.modelling import training
from ripelight_tools.modelling.inputs import choose_methods
from ripelight_tools.modelling.training import Trained
from ripelight_tools.progress import say, talking
from ripelight_tools.readers.load import Data, ReadOptions, read


class TrainedTargets(dict[str, Trained]):
    """A model for each target."""

    def save(self, path: str | Path, *, report: bool = True) -> dict[str, Path]:
        """For `pear.rlm`, write `pear-brix.rlm` and so on; for a folder, `brix.rlm` in it."""
        paths = paths_for(Path(path), self)
        for own in paths.values():
            check_writable(own)
        for target, own in paths.items():
            self[target].save(own, report=report)
        return paths

    def __repr__(self) -> str:
        return "\n\n".join(f"{target}\n{trained}" for target, trained in self.items())

    def _repr_html_(self) -> str:
        return "".join(trained._repr_html_() for trained in self.values())


def paths_for(path: Path, targets: Iterable[str], suffix: str = ".rlm") -> dict[str, Path]:
    """A file for each target. No two are the same, even where letter case is ignored."""
    paths, taken = {}, set[str]()
    for target in targets:
        word = stem = re.sub(r"\W+", "_", fold(target)).strip("_")[:40] or "target"
        while stem in taken:
            stem = f"{word}-{len(taken) + 1}" if stem == word else f"{stem}_"
        taken.add(stem)
        beside = not path.is_dir() and path.with_name(f"{path.stem}-{stem}{path.suffix or suffix}")
        paths[target] = beside or path / f"{stem}{suffix}"
    return paths


def with_units(targets: list[str], unit: Any) -> dict[str, str]:
    """Each target's unit, from one for each in order, or from TARGET=UNIT for some."""
    known = {fold(target): target for target in targets}
    if len(known) < len(targets):
        raise InputError(f"a --target is given twice among {', '.join(targets)}")
    if isinstance(unit, Mapping):
        pairs = [(str(name), str(own)) for name, own in unit.items()]
    else:
        units = [
            str(each or "") for each in (unit if isinstance(unit, list | tuple) else [unit] * bool(unit))
        ]
        if units and all("=" in each for each in units):
            pairs = [(name, own) for name, _, own in (each.rpartition("=") for each in units)]
        elif len(units) in (0, len(targets)) and not any("=" in each for each in units):
            pairs = list(zip(targets, units, strict=False))
        else:
            raise InputError(
                f"it is not clear which of {', '.join(targets)} has which --unit; give one for each "
                f"--target in order, or name each, as in --unit {targets[0]}={units[0].rpartition('=')[2]}"
            )
    named = [fold(name) for name, _ in pairs]
    if odd := [name for name in named if name not in known or named.count(name) > 1]:
        raise InputError(f"--unit names {odd[0]!r}, but must name each of {', '.join(targets)} once at most")
    return dict.fromkeys(targets, "") | {known[fold(name)]: own.strip() for name, own in pairs}


@overload
def train(data: Data, target: str, **options: Any) -> Trained: ...
@overload
def train(data: Data, target: Any, **options: Any) -> Any: ...
def train(data: Data, target: Any, **options: Any) -> Trained | TrainedTargets:
    """With a list of columns as `target` and a `unit` for each, or a dict of both, a `TrainedTargets`."""
    if isinstance(target, Mapping):
        if options.get("unit"):
            raise InputError("give the units in `target` or in `unit`, not in both")
        target, options = list(target), options | {"unit": {name: own or "" for name, own in target.items()}}
    elif not (  # so few cannot be one value a row
        isinstance(target, list | tuple)
        and 0 < len(target) < MIN_FRUIT
        and all(isinstance(each, str) for each in target)
    ):
        return training.train(data, target, **options)
    units = with_units(list(target), options.pop("unit", None))
    # Rows are chosen for each target, as its values tell fruit of one name apart.
    once = (ReadOptions.__annotations__.keys() - {"where", "exclude"}) & options.keys()
    reading = {name: options.pop(name) for name in once}
    recipe, _ = choose_methods(options.get("method"), options.get("recipe"), options.get("row"))
    found = TrainedTargets()
    with talking(options.get("verbose", False)):
        dataset = read(data, cube=recipe.file.cube if recipe else None, **reading)
        for name in units:
            dataset.column(name)  # a misspelt one shows before the long work
        for number, (name, unit) in enumerate(units.items(), 1):
            say(f"[{number}/{len(units)}] {name}")
            found[name] = training.train(dataset, name, unit=unit, **options)
    return found


train.__doc__ = f"{training.train.__doc__}\n{train.__doc__}"
