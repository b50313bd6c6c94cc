"""From a caller's arguments to the methods to fit and the data to fit them on."""

from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from ripelight.errors import InputError, unknown_name
from ripelight_tools.data.conditions import several
from ripelight_tools.methods.method import Method
from ripelight_tools.methods.registry import find_method
from ripelight_tools.plugins import take_options
from ripelight_tools.progress import say
from ripelight_tools.readers.load import Data, ReadOptions, read_with
from ripelight_tools.recipes import Recipe, load_recipe
from ripelight_tools.training.options import Options, options_from
from ripelight_tools.training.preparation import TrainingData, prepare

COLUMNS = ("target", "fruit", "group", "split", "temperature")  # each may be given as values


def choose_methods(method: Any, recipe: str | Path | None, row: Any) -> tuple[Recipe | None, list[Method]]:
    """The recipe, if there is one, and the methods or rows that are named."""
    listed = method if isinstance(method, list | tuple) else [method] if method else []
    names = [one for each in listed for one in (each.split(",") if isinstance(each, str) else [each])]
    rows = several(row)
    if recipe and names:
        raise InputError("give --method or --recipe, not both; --row picks among a recipe's rows")
    if rows and not recipe:
        raise InputError("--row needs --recipe")
    loaded = load_recipe(recipe) if recipe else None
    chosen = [each if isinstance(each, Method) else find_method(str(each).strip()) for each in names]
    chosen += map(loaded.method, rows) if loaded else []
    return loaded, list({each.name: each for each in chosen}.values())


def gather(
    source: Data, methods: list[Method], recipe: Recipe | None, keywords: dict[str, Any]
) -> tuple[TrainingData, list[Method], int]:
    """The data, those of the methods that it allows, and the seed."""
    reading = {name: keywords.pop(name) for name in ReadOptions.__annotations__ if name in keywords}
    own = take_options(keywords, recipe.plugin if recipe else None)
    known = [*Options.__struct_fields__, *ReadOptions.__annotations__, "method", "recipe", "row", "verbose"]
    if strange := sorted(keywords.keys() - known):
        raise InputError(unknown_name("option", strange[0], known))
    given = {key: keywords.get(key) for key in COLUMNS}
    options_from(keywords | dict.fromkeys(COLUMNS) | {"target": ""})  # a slip shows before a long read
    dataset, titles = read_with(
        source, cast(ReadOptions, reading), given, cube=recipe.file.cube if recipe else None
    )
    columns = dict(zip(COLUMNS, titles, strict=True))
    if not isinstance(given["target"], str | None):  # the bundle takes the values' own name
        title, others = str(getattr(given["target"], "name", None) or "target"), dict(dataset.columns)
        others[dataset.find(title) or title] = others.pop(str(columns["target"]))
        dataset, columns["target"] = replace(dataset, columns=others), title
    options = options_from(keywords | columns)

    wants_colour = any(method.colour for method in methods)
    options = recipe.under(options) if recipe else options
    if recipe and recipe.plugin:
        data = recipe.plugin.prepare(dataset, options, **own)
    else:
        data = prepare(dataset, options, colour=wants_colour)
    if wants_colour and not data.train.colour:
        data.notes.append(
            "The data has no colour, which comes from cubes with visible bands, so none is used."
        )
        plain = [replace(method, name=f"{method.name} (without colour)") for method in methods]
        methods = [method for method in methods if not method.colour] or plain

    if not options.must_catch:
        if recipe and (names := recipe.catchable(data.train.classes)):
            data = replace(data, target=data.target.screen(names, options.miss_rate or 0))
        elif keywords.get("miss_rate") is not None:
            raise InputError("--miss-rate needs a class to catch: give --must-catch")
    say(*data.notes)
    return data, methods, options.seed


def why_no_screen(recipe: Recipe | None, data: TrainingData) -> str:
    """Empty, unless the recipe asks for a screen and the data has no class for it."""
    if data.target.must_catch or not (recipe and recipe.file.must_catch):
        return ""
    wanted = " or ".join(recipe.file.must_catch)
    return f"{data.target.name} has no class {wanted} for the recipe to catch. Name yours with --must-catch"
