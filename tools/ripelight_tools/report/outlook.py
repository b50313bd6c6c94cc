"""The error within a day and the bias between days, and what more days or fruit would do for them."""

from collections.abc import Iterator

import numpy as np

from ripelight.model.bundle import Bundle
from ripelight_tools.report.latent import Latent, gain_of_doubling

WORTH = 0.03  # a smaller gain is within the noise of its estimate
SURE_DAYS = 13  # so many give a standard deviation to within a fifth


def error_parts(bundle: Bundle) -> list[list[str]]:
    """Rows of a name, a size and its meaning."""
    if not (errors := bundle.validation.errors):
        return []
    day = bundle.validation.left_out or "day"

    def size(variance: float) -> str:
        return f"{variance**0.5:.3g} {bundle.unit}".strip()

    if errors.between is None:
        return [
            ["Error within a day", size(errors.within), "It holds only for days that the model has seen."],
            [
                "Bias between days",
                "unknown",
                "It takes other fruit on each of three days or more, with dates.",
            ],
        ]
    own = [
        f"Error within a{'n' * (day[0] in 'aeiou')} {day}",
        size(errors.within),
        "Each fruit's own. It averages out over a lot.",
    ]
    shared = f"All fruit of one {day} share it, so it does not average out. From {errors.days} {plural(day)}."
    rows = [own, [f"Bias between {plural(day)}", size(errors.between), shared]]
    for count in (5, 10, 20) if errors.between else ():
        noise = errors.within / count
        left = errors.between * noise / (errors.between + noise)
        single = f"A single fruit's error on that {day} is then {size(errors.within + left)}."
        rows.append([f"Bias left after adjust with {count} fruit", size(left), single])
    return rows


def plural(word: str) -> str:
    return f"{word}es" if word.endswith("ch") else f"{word}s"


def advice(bundle: Bundle, latent: Latent) -> Iterator[str]:
    fruit, kind, errors = latent.fruit, bundle.validation.left_out, bundle.validation.errors
    if not bundle.validation.skilled:
        yield "The model shows no skill, so there is no telling what more data would do."
        return

    def effect(gain: float) -> str:
        if gain < WORTH:
            return "would hardly change the error"
        to = (
            ""
            if fruit.classes
            else f", to {bundle.validation.figures['rmse'] * (1 - gain):.3g} {bundle.unit}"
        )
        return f"would cut the error by about {gain:.0%}{to}".strip()

    if (of_fruit := gain_of_doubling(latent, fruit.fruit)) is not None:
        same = f"from the same {plural(kind)}" if kind else "like these"
        yield f"{len(fruit)} more fruit {same} {effect(of_fruit)}."
    if fruit.day is None:
        return
    days = len(np.unique(fruit.day))
    if (gain := gain_of_doubling(latent, fruit.day)) is not None:
        gain = max(gain, of_fruit or 0)  # new days bring new fruit too
        yield f"{days} more {plural(kind)}, of about {len(fruit) / days:.0f} fruit each, {effect(gain)}."
    if errors and days < SURE_DAYS:
        yield (
            f"From {days} {plural(kind)}, their bias is known only to about {(2 * days) ** -0.5:.0%}. "
            f"{SURE_DAYS - days} more would bring that to 20%."
        )
