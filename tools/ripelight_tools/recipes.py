"""Recipes: from a TOML file to methods."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec.structs import replace as changed

import ripelight
from ripelight.cubes.settings import CubeSettings
from ripelight.errors import InputError, unknown_name
from ripelight.settings_file import convert_settings, read_toml
from ripelight_tools.data.holdout import Holdout
from ripelight_tools.methods.method import Method
from ripelight_tools.methods.pipeline import Augment, Outliers, Pipeline
from ripelight_tools.methods.registry import find_method
from ripelight_tools.methods.selection import Selection
from ripelight_tools.methods.steps import AskedStep
from ripelight_tools.methods.tuning import Parameters
from ripelight_tools.plugins import Plugin, take_plugin
from ripelight_tools.training.options import Options

SHIPPED = Path(ripelight.__file__).with_name("shipped")


class Row(Parameters, frozen=True):
    name: Annotated[str, msgspec.Meta(min_length=1)]
    model: str
    parameters: dict[str, Any] = msgspec.field(default_factory=dict)
    steps: tuple[AskedStep, ...] = ()
    selection: Selection | None = None
    augment: Augment | None = None
    colour: bool = False
    input: str = "scans"  # or a plug-in's baseline
    cross_validate: bool = True

    def method(self, outliers: Outliers | None = None) -> Method:
        model = find_method(self.model)
        fit = model.fit
        if self.parameters:
            if not isinstance(fit, msgspec.Struct):
                raise InputError(f"{self.model} takes no parameters")
            fit = convert_settings(
                msgspec.structs.asdict(fit) | self.parameters, type(fit), Path("parameters")
            )
        return replace(
            model,
            name=self.name,
            fit=Pipeline(fit, self.steps, self.selection, self.augment, self.colour, outliers),
            colour=self.colour,
            cross_validate=self.cross_validate,
            baseline="" if self.input == "scans" else self.input,
        )


class RecipeFile(Parameters, frozen=True):
    rows: Annotated[list[Row], msgspec.Meta(min_length=1)]
    title: str = ""
    notes: tuple[str, ...] = ()  # printed under the table
    train: str | None = None  # the row that `train` fits; else the first
    must_catch: tuple[str, ...] = ()
    may_pass: tuple[str, ...] = ()  # needed if a screen lets more than one class through
    miss_rate: Annotated[float, msgspec.Meta(ge=0, le=0.5)] = 0.05
    cube: CubeSettings | None = None
    split: Holdout | None = None
    outliers: Outliers | None = None


@dataclass(frozen=True)
class Recipe:
    file: RecipeFile
    methods: dict[str, Method]  # by each row's name, in lower case
    plugin: Plugin | None

    def method(self, row: str | None = None) -> Method:
        name = row or self.file.train or self.file.rows[0].name
        if name.casefold() not in self.methods:
            raise InputError(unknown_name("row", name, [each.name for each in self.file.rows]))
        return self.methods[name.casefold()]

    def under(self, options: Options) -> Options:
        """The user's options, with the recipe's miss rate and split where they give none."""
        if options.miss_rate is None:
            options = changed(options, miss_rate=self.file.miss_rate)
        if not (split := self.file.split) or options.split or options.leave_out or options.holdout == "none":
            return options
        share = options.test_share or split.test_share
        return changed(options, holdout=options.holdout or split.method, test_share=share)

    def catchable(self, classes: tuple[str, ...]) -> tuple[str, ...]:
        """Those of the classes that must be caught."""
        known = {name.casefold() for name in classes}
        named = tuple(name for name in self.file.must_catch if name.casefold() in known)
        passing = known - {name.casefold() for name in named}
        # One class is the sound fruit. Another may be a residue that the recipe lacks, or spells otherwise.
        if named and len(passing) > 1 and not passing <= {name.casefold() for name in self.file.may_pass}:
            raise InputError(
                f"the recipe must catch {', '.join(self.file.must_catch)}, which would let "
                f"{', '.join(sorted(passing))} all pass; name each class to catch with --must-catch, "
                "or list those that may pass as may_pass in the recipe"
            )
        return named


def _find(name: str | Path) -> Path:
    """A user's file, or else a shipped recipe."""
    if Path(name).is_file() or Path(name).parent != Path():
        return Path(name)
    shipped = {path.stem: path for path in sorted(SHIPPED.glob("*.toml"))}
    if str(name).lower() not in shipped:
        raise InputError(unknown_name("file or shipped recipe", str(name), shipped))
    return shipped[str(name).lower()]


def load_recipe(name: str | Path) -> Recipe:
    """Every row is checked now, so that a slip in the last does not cost the training of the others."""
    document = read_toml(path := _find(name))
    plugin = take_plugin(document, path)
    recipe = Recipe(convert_settings(document, RecipeFile, path), {}, plugin)
    inputs = ["scans", *(plugin.baselines if plugin else ())]
    try:
        for row in recipe.file.rows:
            place = f"row {row.name!r}"
            if row.name.casefold() in recipe.methods:
                raise InputError("an earlier row has this name")
            if row.input not in inputs:
                raise InputError(unknown_name("input", row.input, inputs))
            recipe.methods[row.name.casefold()] = row.method(recipe.file.outliers)
        place = "train"
        recipe.method()
    except InputError as error:
        raise InputError(f"{path}: {place}: {error}") from error
    return recipe
