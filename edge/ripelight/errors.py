"""The one error that users are meant to see."""

from collections.abc import Iterable

_EXTRAS = {"psycopg": "postgres", "distributed": "cluster", "gpiod": "gpiod", "pymodbus": "modbus"}


class InputError(Exception):
    """Bad input. The message names the file, the place and the cause; commands exit with 2."""


def how_to_install(missing: ModuleNotFoundError) -> str:
    extra = _EXTRAS.get(str(missing.name).partition(".")[0], "tools")
    return f'{missing}. In the Ripelight folder, run: pip install ".[{extra}]"'


def unknown_name(kind: str, name: str, known: Iterable[str]) -> str:
    """A sentence that rejects `name` and offers the nearest known one, or else a list."""
    import difflib

    names = {other.casefold(): other for other in known}
    if nearest := difflib.get_close_matches(name.casefold(), names, n=1):
        return f"there is no {kind} {name!r}; did you mean {names[nearest[0]]!r}?"
    listed = ", ".join(list(names.values())[:20]) or "none"
    return f"there is no {kind} {name!r}; there are: {listed}"
