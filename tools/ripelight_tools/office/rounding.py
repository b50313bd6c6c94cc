"""Figures with no more digits than mean something."""

from ripelight.lots.wording import number


def rounded(value: float | None) -> float | None:
    """For a table, as `lots` writes them."""
    return value and float(f"{value:.5g}")


def shown(value: float, uncertainty: float = 0) -> str:
    """For a page, with the decimals that the screen and the receipt give."""
    return number(value, uncertainty)


def signed(value: float, uncertainty: float) -> str:
    text = number(abs(value), uncertainty)
    return text if float(text) == 0 else f"+{text}" if value > 0 else f"-{text}"
