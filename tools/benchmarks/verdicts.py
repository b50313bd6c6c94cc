"""How often verdicts are wrong and how soon they come, on simulated lots and on measured ones."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from statistics import NormalDist
from typing import Literal, NamedTuple

import click
import numpy as np

from benchmarks.shared import SHARED
from ripelight.lots.calibration import Calibration, Line
from ripelight.lots.classes import Classes
from ripelight.lots.lot import Limits, Specification
from ripelight.lots.numbers import Numbers
from ripelight.lots.sample import sample_of
from ripelight.lots.summary import summarise
from ripelight.lots.tally import Analysed, Answer, Fruit, Source, Tally
from ripelight.lots.verdict import FEWEST, Judge, Test

LIMIT, CENTRE, SPREAD = 10.0, 12.0, 2.0  # the last two are the calibration's; a lot's spread is 1
DAYS, CALIBRATION_FRUIT = 8, 200
_SOURCE = Source(False, "target", "", "model", "b", "")

Basis = Literal["share", "mean"]


class Lot(NamedTuple):
    calibration: Calibration
    fruit: Sequence[tuple[Answer, float | str]]  # each with its true value

    def drawn(self, count: int, random: np.random.Generator) -> "Lot":
        """As if its fruit were the kinds that a far larger lot holds."""
        return self._replace(fruit=[self.fruit[at] for at in random.integers(len(self.fruit), size=count)])

    def analysed(self, count: int) -> list[Analysed]:
        return [Analysed(answer, str(true)) for answer, true in self.fruit[:count]]


def meets(lot: Lot, limits: Limits, basis: Basis = "share", lab_values: int = 0, step: int = 1) -> bool:
    """At any look, with one after every `step` fruit. The laboratory analyses the first fruit."""
    wanted, tally, known = Specification({"target": limits}, basis), Tally(), lot.calibration
    for count, (answer, _) in enumerate(lot.fruit, 1):
        tally.add([Fruit([answer])], wanted)
        if count >= FEWEST and not count % step:
            analysed = lot.analysed(min(count, lab_values))
            if (sample := sample_of(tally.readings, analysed, limits, known.classes or None)).points:
                read = Classes(sample, [known]) if known.classes else Numbers(sample, {("b", ""): known})
                if Judge([Test(read, limits)], wanted).settled() == "meets":
                    return True
    return False


class Kind(NamedTuple):
    """Of simulated model."""

    slope: float = 1.0
    noise: float = 0.3
    bias: float = 0.0
    # A tenth: any, with twice the noise; the lowest, read as if they passed; or both ends, read as usual.
    doubts: Literal["", "any", "lowest", "ends"] = ""
    lab_values: int = 0
    flat: float = 1.0  # its slope within a lot, as a part of its slope between lots


KINDS = {
    "plain": Kind(),
    "shrunken (slope 0.8), noise 0.5": Kind(0.8, 0.5, 0.1),
    "biased (0.5)": Kind(bias=0.5),
    "biased (0.5), five laboratory values": Kind(bias=0.5, lab_values=5),
    "doubts any tenth": Kind(doubts="any"),
    "doubts the tenth at the ends": Kind(doubts="ends"),
    "doubts the lowest tenth, and reads it as passing": Kind(doubts="lowest"),
    "shrunken, biased (0.3), doubts any tenth": Kind(0.8, 0.5, 0.3, "any"),
    "shrunken, biased (0.3), doubts the lowest": Kind(0.8, 0.5, 0.3, "lowest"),
    "shrunken, biased (0.2), flatter (0.6) within a lot": Kind(0.8, 0.4, 0.2, flat=0.6),
}


def _calibration(kind: Kind, random: np.random.Generator) -> Calibration:
    """As training would estimate it, from a limited number of days and fruit."""
    tilt = kind.slope * (kind.flat - 1)
    noise = kind.noise**2 + tilt**2
    slope = random.normal(kind.slope, (noise / CALIBRATION_FRUIT) ** 0.5 / SPREAD)
    line = Line(
        intercept=CENTRE * (1 - slope) + random.normal(0, (noise / CALIBRATION_FRUIT) ** 0.5),
        slope=slope,
        noise=noise * random.chisquare(CALIBRATION_FRUIT) / CALIBRATION_FRUIT,
        bias=kind.bias**2 * random.chisquare(DAYS - 1) / (DAYS - 1),
        correlation=math.tanh(math.atanh(tilt / noise**0.5) + random.normal(0, CALIBRATION_FRUIT**-0.5)),
        days=DAYS,
        fruit=CALIBRATION_FRUIT,
    )
    return Calibration(bundle="b", target="target", trusted=(CENTRE - 5, CENTRE + 5), line=line)


def simulated(kind: Kind, mean: float, count: int, random: np.random.Generator) -> Lot:
    true = random.normal(mean, 1, count)
    seen, noise = true, random.normal(0, kind.noise, count)
    doubted = np.zeros(count, bool)
    if kind.doubts == "any":
        doubted = random.random(count) < 0.1
        noise *= 1 + doubted
    elif kind.doubts == "ends":
        doubted = abs(true - mean) > NormalDist().inv_cdf(0.95)
    elif kind.doubts == "lowest":
        doubted = true < (edge := mean + NormalDist().inv_cdf(0.1))
        seen = np.where(doubted, edge + 0.25, true)
    seen = mean + kind.flat * (seen - mean)
    read = CENTRE + kind.slope * (seen - CENTRE) + random.normal(0, kind.bias) + noise
    fruit = [
        (Answer(_SOURCE, "uncertain" if doubt else "ok", value, 4 * kind.noise), own)
        for value, doubt, own in zip(read.tolist(), doubted, true.tolist(), strict=True)
    ]
    return Lot(_calibration(kind, random), fruit)


def share_meeting(kind: Kind, basis: Basis, mean: float, most: int, lots: int, seed: int = 0) -> float:
    random = np.random.default_rng(seed)
    drawn = (simulated(kind, mean, most, random) for _ in range(lots))
    return sum(meets(lot, Limits(low=LIMIT), basis, kind.lab_values) for lot in drawn) / lots


def just_below(basis: Basis) -> float:
    """The mean of a lot that only just fails."""
    return LIMIT - 0.005 + (NormalDist().inv_cdf(0.9) if basis == "share" else 0)


def clearly_good(kind: Kind) -> float:
    """The mean of a lot of which 99% would pass even if it were lower by three times the bias."""
    return LIMIT + NormalDist().inv_cdf(0.99) + 3 * kind.bias / kind.slope


def strays_meeting(apart: float, doubted: bool, lab_values: int, lots: int, step: int = 1) -> float:
    """Of otherwise good lots in which 11% of the fruit fail, and are read `apart` below the rest."""
    random, kind, met = np.random.default_rng(0), Kind(0.8, 0.4, 0.2), 0
    for _ in range(lots):
        lot = simulated(kind, LIMIT + 7, 100, random)
        status = "uncertain" if doubted else "ok"
        fruit = [
            (answer._replace(value=float(answer.value or 0) - kind.slope * apart, status=status), LIMIT - 1)
            if random.random() < 0.11
            else (answer, true)
            for answer, true in lot.fruit
        ]
        met += meets(Lot(lot.calibration, fruit), Limits(low=LIMIT), "share", lab_values, step)
    return met / lots


def classes_meeting(failing: float, doubts_failing: bool, most: int, lots: int, step: int = 1) -> float:
    """A tenth of the fruit are ambiguous, and half of the failing ones among them are called sound."""
    random, names, met = np.random.default_rng(0), ("sound", "failing"), 0
    known = Calibration(bundle="b", target="target", classes=names, confusion=((100, 0), (2, 98)))
    for _ in range(lots):
        fruit = []
        for rank, other, coin in random.random((most, 3)).tolist():
            true, doubted = names[rank < failing], (rank if doubts_failing else other) < 0.1
            called = "sound" if doubted and coin < 0.5 else true
            fruit.append((Answer(_SOURCE, "uncertain" if doubted else "ok", called, 0.0, names), true))
        met += meets(Lot(known, fruit), Limits(classes=("sound",)), step=step)
    return met / lots


# The target, the column that is left out, how many of its values make a day, and what divides a day's lots.
MEASURED = {
    "grape_ripening": ("brix", "date", 1, "cultivar"),
    "leek": ("dry_matter", "batch", 4, ""),
    "broccoli": ("dry_matter", "batch", 4, ""),
    "grape_sugar": ("sugar_g_l", "cultivar", 1, ""),
}


def measured(name: str, method: str) -> Iterator[tuple[str, Lot]]:
    """A set's lots by name, each read by a model of the other days."""
    from ripelight.model.runtime import Source as Spectra
    from ripelight_tools import read, train
    from ripelight_tools.chemometrics.codes import rows_by_code

    target, left_out, together, divided = MEASURED[name]
    data = read(SHARED / "data" / f"{name}.csv")
    assert data.id_column
    values = list(dict.fromkeys(data.column(left_out)))
    for at in range(0, len(values), together):
        inside = np.isin(data.column(left_out), values[at : at + together])
        model, day = train(data.take(~inside), target, method=method, holdout="none").model, data.take(inside)
        fruit = rows_by_code(np.unique(day.column(data.id_column), return_inverse=True)[1])
        reader = model.bind(Spectra(wavelengths=day.wavelengths, quantity=model.bundle.conditions.quantity))
        lots: dict[str, list[tuple[Answer, float]]] = {}
        for rows, one in zip(fruit, reader.read_many(day.spectra, fruit), strict=True):
            answer = Answer(_SOURCE, one.status, one.value, (one.high or 0) - (one.low or 0))
            part = day.column(divided)[rows[0]] if divided else ""
            lots.setdefault(f"{values[at]} {part}".strip(), []).append(
                (answer, float(day.column(target)[rows[0]]))
            )
        yield from ((label, Lot(Calibration.of(model), own)) for label, own in sorted(lots.items()))


def _true(lot: Lot) -> list[float]:
    return sorted(float(true) for _, true in lot.fruit)


def just_failed(lot: Lot) -> list[tuple[Limits, Basis]]:
    """The mildest low and high limits that it fails: for a share of 90%, and then for the mean."""
    true = _true(lot)
    tenth, mean, hair = len(true) // 10, float(np.mean(true)), (true[-1] - true[0]) / 10_000
    return [
        (Limits(low=true[tenth] + hair), "share"),
        (Limits(high=true[-tenth - 1] - hair), "share"),
        (Limits(low=mean + hair), "mean"),
        (Limits(high=mean - hair), "mean"),
    ]


def clearly_passed(lot: Lot) -> Limits:
    """A low limit that all its fruit pass, and 99% of a normal curve, with three times the bias to spare."""
    true, line = _true(lot), lot.calibration.line
    assert line
    lowest = min(true[0], float(np.mean(true) + NormalDist().inv_cdf(0.01) * np.std(true)))
    return Limits(low=lowest - 3 * (line.bias or 0) ** 0.5 / line.slope)


def draws_meeting(lot: Lot, limits: Limits, basis: Basis, lab_values: int, most: int, draws: int) -> float:
    random = np.random.default_rng(0)
    return (
        sum(meets(lot.drawn(most, random), limits, basis, lab_values, step=5) for _ in range(draws)) / draws
    )


class Coverage(NamedTuple):
    """Of samples of 30 fruit. Limits that are withheld miss nothing."""

    given: float
    mean_held: float
    spread_held: float
    spread_ratio: float  # the estimate over the truth


def coverage(lot: Lot, lab_values: int, draws: int) -> Coverage:
    random, true, found = np.random.default_rng(0), _true(lot), []
    for _ in range(draws):
        sample = lot.drawn(30, random)
        tally = Tally().add((Fruit([answer]) for answer, _ in sample.fruit), Specification())
        [model] = summarise(
            tally, Specification(), {("b", ""): lot.calibration}, sample.analysed(lab_values)
        ).models
        held = [
            not each or each.low is None or each.high is None or each.low <= wanted <= each.high
            for each, wanted in ((model.mean, np.mean(true)), (model.spread, np.std(true)))
        ]
        found.append(
            (not model.withheld, *held, model.spread.value / np.std(true) if model.spread else np.nan)
        )
    return Coverage(*np.array(found, float).mean(axis=0).tolist())


def _head(*names: str) -> None:
    print("\n|", " | ".join(names), "|\n" + "|---" * len(names) + "|")


def _row(name: str, shares: Iterable[float]) -> None:
    print(f"| {name} |", *(f"{share:.1%} |" for share in shares), flush=True)


def _simulated_tables(lots: int, most: int) -> None:
    _head("Simulated model", "Just below a share, meets", "Just below a mean", "Good, meets within 60")
    bases: tuple[Basis, ...] = "share", "mean"
    for seed, (name, kind) in enumerate(KINDS.items()):
        shares = [share_meeting(kind, basis, just_below(basis), most, lots, seed) for basis in bases]
        _row(name, [*shares, share_meeting(kind, "share", clearly_good(kind), 60, lots, seed)])
    _head("Simulated strays, 11% failing", "Meets", "With 5 laboratory values", "With 20")
    for apart, doubted in product((5, 4, 0), (True, False)):
        name = f"read {apart} standard deviations low, {'doubted' if doubted else 'ok'}"
        _row(name, (strays_meeting(apart, doubted, values, lots) for values in (0, 5, 20)))
    _head("Simulated classes", "Just below, meets within 300", "Good, within 60", "Within 100", "Within 150")
    for name, doubts_failing in (("doubts any tenth", False), ("doubts the failing fruit", True)):
        cases = (0.101, 300), (0.01, 60), (0.01, 100), (0.01, 150)
        _row(name, (classes_meeting(failing, doubts_failing, fruit, lots) for failing, fruit in cases))


def _measured_table(name: str, method: str, lab_values: Sequence[int], most: int, draws: int) -> None:
    failing = "Fails a low share, meets", "High share", "Low mean", "High mean"
    figures = "Got limits", "Mean held", "Spread held", "Spread over the true one"
    _head(f"{name}, {method}: lot, laboratory values", *failing, "Good, meets within 60", *figures)
    lots = list(measured(name, method))
    for values in lab_values:
        rows = []
        for label, lot in lots:
            wrong = [draws_meeting(lot, *failed, values, most, draws) for failed in just_failed(lot)]
            good = draws_meeting(lot, clearly_passed(lot), "share", values, 60, draws)
            rows.append([*wrong, good, *coverage(lot, values, draws)])
            _row(f"{label}, {values}", rows[-1])
        _row(f"**All, {values}**", np.mean(rows, axis=0))


@click.command()
@click.option("--lots", default=400, help="Simulated, for each figure.")
@click.option("--draws", default=100, help="From each measured lot, for each figure.")
@click.option("--most", default=100, help="Fruit scanned of a lot that just fails.")
@click.option("--method", "methods", default=["pls", "auto"], multiple=True)
@click.option("--set", "sets", default=list(MEASURED), type=click.Choice(list(MEASURED)), multiple=True)
@click.option("--lab-values", default=[0, 5, 20], multiple=True)
def main(
    lots: int, draws: int, most: int, methods: Sequence[str], sets: Sequence[str], lab_values: Sequence[int]
) -> None:
    if lots:
        _simulated_tables(lots, most)
    for name in sets if draws and (SHARED / "data").exists() else ():
        for method in methods:
            _measured_table(name, method, lab_values, most, draws)


if __name__ == "__main__":
    main()
