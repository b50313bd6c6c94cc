"""Reading a TOML file into settings, with errors that name the key."""

import re
import tomllib
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from ripelight.errors import InputError, unknown_name

T = TypeVar("T")

_MAX_CHARACTERS = 100_000
_WORDS = {
    "object": "a table",
    "array": "a list",
    "str": "text in quotes",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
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
            raise TypeError("expected a path in quotes")
        return path.absolute().parent / Path(value).expanduser()

    try:
        return msgspec.convert(document, kind, dec_hook=resolve)
    except msgspec.ValidationError as error:
        raise InputError(f"{path}: {_explain(str(error), kind)}") from error


def _explain(message: str, kind: type) -> str:
    problem, _, place = message.partition(" - at `$")
    key = place.strip(".`").replace("[...]", "")
    if found := re.fullmatch(r"Object contains unknown field `(.*)`", problem, re.DOTALL):
        others = [name for name in _choices(kind, key) if name != found[1]]  # a sister table may have it
        key, problem = f"{key}.{found[1]}", unknown_name("setting", found[1], others)
    elif found := re.fullmatch(r"Object missing required field `(.*)`", problem):
        key, problem = f"{key}.{found[1]}", "this setting is missing"
    elif found := re.fullmatch(r"Invalid (?:enum )?value '(.*)'", problem):
        problem = unknown_name("choice", found[1], _choices(kind, key))
    elif "matching regex" in problem and key == "name":
        problem = "use up to 64 letters, digits and _.- without spaces, since it goes into MQTT topics"
    elif "matching regex" in problem and key.endswith((".lane", ".fail_safe")):
        problem = "use letters, digits, spaces and _- for a lane, since it goes into the PLC's lines"
    elif problem.startswith("Expected `object") and "line" in _choices(kind, key):
        problem = "expected a table such as { line = 17 }"
    elif problem.startswith("Expected"):
        problem = re.sub(r"`([\w |]+)`", _in_words, problem).replace("Expected", "expected")
    return f"{key.strip('.')}: {problem}" if key else problem


def _in_words(found: re.Match[str]) -> str:
    return " or ".join(_WORDS.get(name, name) for name in found[1].split(" | ") if name != "null")


def _choices(kind: type, key: str) -> list[str]:
    """The settings of the table at `key`, or the words that the setting at `key` may be."""
    inspect = msgspec.inspect

    def unwrap(info: inspect.Type) -> list[inspect.Type]:
        match info:
            case inspect.UnionType(types=members):
                return [inner for member in members for inner in unwrap(member)]
            case inspect.CollectionType(item_type=inner) | inspect.DictType(value_type=inner):
                return unwrap(inner)
        return [info]

    def fields(infos: list[inspect.Type]) -> list[inspect.Field]:
        return [field for info in infos if isinstance(info, inspect.StructType) for field in info.fields]

    infos = [inspect.type_info(kind)]
    for name in re.findall(r"\w+", re.sub(r"\[.*?\]", "", key)):
        tags = [str(i.tag) for i in infos if isinstance(i, inspect.StructType) and i.tag_field == name]
        if tags:
            return tags
        infos = [
            inner for field in fields(infos) if field.encode_name == name for inner in unwrap(field.type)
        ]
    words = [str(word) for info in infos if isinstance(info, inspect.LiteralType) for word in info.values]
    return words or [field.encode_name for field in fields(infos)]
