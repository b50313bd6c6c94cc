"""A minimum and a share, as people type them."""

from ripelight_tools.data.numbers import could_be_either, number
from ripelight_tools.errors import Translatable


def read_least(text: str) -> float:
    value = number(bare := text.strip().rstrip("%％ "))
    if value is None or ("," in bare and could_be_either(bare)):
        raise Translatable("the minimum is {text!r}; give a plain number, such as 15.5", text=text)
    return value


def read_share(text: str) -> float:
    """0.9, 90 and 90% are the same."""
    value = number(bare := text.strip().rstrip("%％ "))
    if value is not None and (value > 1 or bare != text.strip()):
        value /= 100
    if value is None or not 0 < value < 1:
        raise Translatable("the share is {text!r}; give one above 0 and below 100%, such as 0.9", text=text)
    return value
