"""Reading a TOML file into settings, with errors that name the key.

A setting explains itself: text that breaks its `Meta` is answered with that `description`, and a table that
is given as something else with its class's `example`.
"""

import tomllib
from collections.abc import Callable, Iterator
from itertools import cycle
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

import msgspec

from ripelight.errors import InputError, unknown_name

T = TypeVar("T")

_MAX_CHARACTERS = 100_000
_WORDS: dict[type, str] = {
    dict: "a table",
    list: "a list",
    tuple: "a list",
    str: "text in quotes",
    Path: "a path in quotes",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
}
_BOUNDS = {
    "ge": ">=",
    "gt": ">",
    "le": "<=",
    "lt": "<",
    "min_length": "of length >=",
    "max_length": "of length <=",
}


def read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open(encoding="utf-8-sig") as file:  # Notepad writes a byte order mark
            text = file.read(_MAX_CHARACTERS + 1)
        if len(text) > _MAX_CHARACTERS:
            raise InputError(f"{path}: a file of settings may have {_MAX_CHARACTERS:,} characters at most")
        return tomllib.loads(text)
    except RecursionError as error:
        raise InputError(f"{path}: its brackets are nested too deeply") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: save it as UTF-8 text") from error
    except ValueError as error:  # bad TOML, or a number of thousands of digits
        raise InputError(f"{path}: {error}") from error


def convert_settings(document: Any, kind: type[T], path: Path) -> T:
    """Paths in the file are relative to its folder."""

    def resolve(_kind: type, value: Any) -> Path:
        if not isinstance(value, str) or not value:
            raise TypeError
        return path.absolute().parent / Path(value).expanduser()

    def convert(value: Any, kind: Any) -> Any:
        return msgspec.convert(value, kind, dec_hook=resolve)

    try:
        settings: T = convert(document, kind)
    except msgspec.ValidationError as error:
        key, problem = _fault(document, kind, "", error, convert)
        raise InputError(": ".join(filter(None, (str(path), key.lstrip("."), problem)))) from error
    return settings


def _fault(
    value: Any, kind: Any, key: str, error: Exception, convert: Callable[[Any, Any], Any]
) -> tuple[str, str]:
    """The key and the problem of the innermost part of `value` that does not convert."""
    options = list(_options(kind))
    parts: list[tuple[str, Any, Any]] = []
    tables = [each for each, _ in options if _is_table(each)]
    if is_table := bool(tables and isinstance(value, dict)):
        table, value = tables[0], dict(value)
        if tag_field := table.__struct_config__.tag_field:
            tagged = {each.__struct_config__.tag: each for each in tables}
            if (tag := value.pop(tag_field, None)) is None:
                return f"{key}.{tag_field}", "this setting is missing"
            if (table := tagged.get(str(tag))) is None:
                return f"{key}.{tag_field}", unknown_name("choice", str(tag), tagged)
        fields = {field.encode_name: field for field in msgspec.structs.fields(table)}
        if unknown := [
            name for name in value if name not in fields and table.__struct_config__.forbid_unknown_fields
        ]:
            return f"{key}.{unknown[0]}", unknown_name("setting", unknown[0], fields)
        if missing := [name for name, field in fields.items() if field.required and name not in value]:
            return f"{key}.{missing[0]}", "this setting is missing"
        parts = [(f"{key}.{name}", value[name], fields[name].type) for name in value if name in fields]
    for each, _ in options:
        inner = [argument for argument in get_args(each) if argument is not ...]
        if get_origin(each) is dict and isinstance(value, dict):
            parts = [(f"{key}.{name}", item, inner[1]) for name, item in value.items()]
        elif get_origin(each) in (list, tuple) and isinstance(value, list | tuple):
            parts = [(f"{key}[{at}]", *pair) for at, pair in enumerate(zip(value, cycle(inner)))]
    for part_key, part, part_kind in parts:
        try:
            convert(part, part_kind)
        except msgspec.ValidationError as own:
            return _fault(part, part_kind, part_key, own, convert)
    return key, str(error) if is_table else _expected(value, options)  # a table's own check is in our words


def _options(kind: Any) -> Iterator[tuple[Any, msgspec.Meta]]:
    """Each type that a setting may have, with its limits."""
    if get_origin(kind) in (Union, UnionType):
        for member in get_args(kind):
            yield from _options(member)
    elif kind is not NoneType:
        yield (
            (get_args(kind)[0], get_args(kind)[-1])
            if get_origin(kind) is Annotated
            else (kind, msgspec.Meta())
        )


def _is_table(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, msgspec.Struct)


def _expected(value: Any, options: list[tuple[Any, msgspec.Meta]]) -> str:
    given = _WORDS.get(type(value), type(value).__name__)
    wanted: list[str] = []
    for kind, limits in options:
        if get_origin(kind) is Literal:
            if isinstance(value, str):
                return unknown_name("choice", value, map(str, get_args(kind)))
            wanted += map(repr, get_args(kind))
        elif _is_table(kind):
            wanted.append(f"a table such as {kind.example}" if hasattr(kind, "example") else "a table")
        else:
            words = _WORDS.get(get_origin(kind) or kind, str(kind))
            if words == given or (kind, type(value)) == (float, int):  # the right type, so past a limit
                bounds = {sign: getattr(limits, name) for name, sign in _BOUNDS.items()}
                if get_origin(kind) is tuple and ... not in get_args(kind):
                    bounds["of length"] = len(get_args(kind))
                stated = " and ".join(
                    f"{sign} {bound}" for sign, bound in bounds.items() if bound is not None
                )
                return limits.description or f"expected {words} {stated}".strip()
            wanted.append(words)
    return f"expected {' or '.join(dict.fromkeys(wanted))}, got {given if value != '' else 'nothing'}"
