"""Write the tables of docs/configuration.md from the settings' own classes.

A setting's meaning is the string under its field. Python drops that string, so it costs a device nothing.
"""

import ast
import inspect
import json
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from math import inf
from pathlib import Path
from typing import Any

import msgspec
from msgspec import inspect as kinds

from ripelight.daemon.config import Config
from ripelight.hardware.pins import InputPin, OutputPin

PAGE = Path(__file__).parents[2] / "docs" / "configuration.md"
_MARK = "<!-- `make docs` writes the rest of this page from the code. -->"
_HEADER = "| Key | Default | Meaning |\n|---|---|---|"


def page() -> str:
    """The page's own introduction, and new tables."""
    config = _struct(Config)
    tables = {field.name: table for field in config.fields if (table := _table(field.type))}
    own_section = {table.cls for table in tables.values()} | {InputPin, OutputPin}
    plain = tuple(field for field in config.fields if field.name not in tables)
    parts = [
        PAGE.read_text(encoding="utf-8").partition(_MARK)[0] + _MARK,
        "## The device",
        "\n".join([_HEADER, *_rows(kinds.StructType(Config, plain), own_section)]),
        "## A pin",
        f"Every input and output is a table such as `{InputPin.example}`. No line may be used twice.",
        "\n".join([_HEADER, *_rows(_struct(InputPin), own_section)]),
    ]
    for name, table in tables.items():
        parts += [f"## `[{name}]`", meaning(Config, name), "\n".join([_HEADER, *_rows(table, own_section)])]
    return "\n\n".join(parts) + "\n"


def meaning(settings: type, name: str) -> str:
    for owner in settings.__mro__[: settings.__mro__.index(msgspec.Struct)]:
        if text := _meanings(owner).get(name):
            return text
    raise LookupError(f"{settings.__name__}.{name} needs a string under it that says what it means")


@cache
def _meanings(settings: type) -> dict[str, str]:
    (definition,) = ast.parse(inspect.getsource(settings)).body
    assert isinstance(definition, ast.ClassDef)
    found = {}
    for pair in pairwise(definition.body):
        match pair:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                found[name] = " ".join(text.split())
    return found


def _rows(table: kinds.StructType, own_section: set[Any], prefix: str = "") -> Iterator[str]:
    for field in table.fields:
        key = prefix + field.encode_name
        limits = " or ".join(filter(None, map(_limits, _options(field.type))))
        text = meaning(table.cls, field.name) + (f" ({limits})" if limits else "")
        yield f"| `{key}` | {_default(field)} | {text} |"
        if (inner := _table(field.type)) and inner.cls not in own_section:
            by_target = isinstance(field.type, kinds.DictType)
            yield from _rows(inner, own_section, f"{key}.TARGET." if by_target else f"{key}.")


def _struct(settings: type) -> kinds.StructType:
    kind = kinds.type_info(settings)
    assert isinstance(kind, kinds.StructType)
    return kind


def _options(kind: kinds.Type) -> Iterator[kinds.Type]:
    if isinstance(kind, kinds.UnionType):
        for member in kind.types:
            yield from _options(member)
    else:
        yield kind.type if isinstance(kind, kinds.Metadata) else kind


def _table(kind: kinds.Type) -> kinds.StructType | None:
    """The table that a setting is, or holds several of."""
    for option in _options(kind):
        match option:
            case kinds.StructType():
                return option
            case kinds.ListType(item_type=inner) | kinds.DictType(value_type=inner) if _table(inner):
                return _table(inner)
    return None


def _default(field: kinds.Field) -> str:
    if field.required:
        return "required"
    value = field.default
    if isinstance(value, bool | str):
        return f"`{json.dumps(value)}`"
    return _number(value) if isinstance(value, int | float) and abs(value) != inf else ""


def _limits(kind: kinds.Type) -> str:
    match kind:
        case kinds.LiteralType(values=values) if len(values) > 1:
            return ", ".join(f"`{json.dumps(value)}`" for value in values)
        case kinds.ListType(max_length=int(most)):
            return f"{most} at most"
        case kinds.IntType() | kinds.FloatType() if kind.ge is not None and kind.le is not None:
            return f"{_number(kind.ge)}–{_number(kind.le)}"
        case kinds.IntType() | kinds.FloatType():
            bounds = {"≥": kind.ge, ">": kind.gt, "≤": kind.le, "<": kind.lt}
            return ", ".join(sign + _number(bound) for sign, bound in bounds.items() if bound is not None)
    return ""


def _number(value: float) -> str:
    return f"{value:f}".rstrip("0").rstrip(".")


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
