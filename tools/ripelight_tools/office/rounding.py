"""Figures with no more digits than mean something."""

from ripelight.lots.wording import number


def rounded(value: float | None) -> float | None:
    """For a table, as `lots` writes them."""
    return value and float(f"{value:.5g}")


def shown(value: float, uncertainty: float = 0) -> str:
    """For a page, with the decimals that the screen and the receipt give."""
    return number(value, uncertainty)
