"""How often verdicts are wrong and how soon they come, on simulated lots; and limits on real grapes."""

from collections.abc import Iterator
from statistics import NormalDist
from typing import Literal, NamedTuple

import click
import numpy as np

from benchmarks.shared import SHARED
from ripelight.lots.calibration import Calibration, Line
from ripelight.lots.lot import Limits, Specification
from ripelight.lots.numbers import Numbers
from ripelight.lots.sample import sample_of
from ripelight.lots.summary import summarise
from ripelight.lots.tally import Analysed, Answer, Fruit, Source, Tally
from ripelight.lots.verdict import FEWEST, Judge, Test
from ripelight.model.reading import Reading

LIMIT, CENTRE, SPREAD = 10.0, 12.0, 2.0  # the last two are the calibration's; a lot's spread is 1
DAYS, CALIBRATION_FRUIT = 8, 200
_SOURCE = Source(False, "brix", "", "simulated", "b", "")
_LIMITS = Limits(low=LIMIT)

Basis = Literal["share", "mean"]


class Kind(NamedTuple):
    """Of simulated model."""

    slope: float = 1.0
    noise: float = 0.3
    bias: float = 0.0
    doubts: Literal["", "any", "lowest"] = ""  # a tenth: with twice the noise, or read as if they passed
    lab_values: int = 0  # of the lot's first fruit


KINDS = {
    "plain": Kind(),
    "shrunken (slope 0.8), noise 0.5": Kind(0.8, 0.5, 0.1),
    "biased (0.5)": Kind(bias=0.5),
    "biased (0.5), five laboratory values": Kind(bias=0.5, lab_values=5),
    "doubts any tenth": Kind(doubts="any"),
    "doubts the lowest tenth, and reads it as passing": Kind(doubts="lowest"),
    "shrunken, biased (0.3), doubts any tenth": Kind(0.8, 0.5, 0.3, "any"),
    "shrunken, biased (0.3), doubts the lowest": Kind(0.8, 0.5, 0.3, "lowest"),
}


def _calibration(kind: Kind, random: np.random.Generator) -> Calibration:
    """As training would estimate it, from a limited number of days and fruit."""
    slope = random.normal(kind.slope, kind.noise / SPREAD / CALIBRATION_FRUIT**0.5)
    line = Line(
        intercept=CENTRE * (1 - slope) + random.normal(0, kind.noise / CALIBRATION_FRUIT**0.5),
        slope=slope,
        noise=kind.noise**2 * random.chisquare(CALIBRATION_FRUIT) / CALIBRATION_FRUIT,
        bias=kind.bias**2 * random.chisquare(DAYS - 1) / (DAYS - 1),
        days=DAYS,
        fruit=CALIBRATION_FRUIT,
    )
    return Calibration(bundle="b", target="brix", trusted=(CENTRE - 5, CENTRE + 5), line=line)


def _lot(kind: Kind, mean: float, count: int, random: np.random.Generator) -> Iterator[tuple[Answer, float]]:
    true = random.normal(mean, 1, count)
    seen, noise = true, random.normal(0, kind.noise, count)
    doubted = np.zeros(count, bool)
    if kind.doubts == "any":
        doubted = random.random(count) < 0.1
        noise *= 1 + doubted
    elif kind.doubts == "lowest":
        doubted = true < (edge := mean + NormalDist().inv_cdf(0.1))
        seen = np.where(doubted, edge + 0.25, true)
    read = CENTRE + kind.slope * (seen - CENTRE) + random.normal(0, kind.bias) + noise
    for value, doubt, own in zip(read.tolist(), doubted, true.tolist(), strict=True):
        yield Answer(_SOURCE, "uncertain" if doubt else "ok", value, 4 * kind.noise), own


def share_meeting(kind: Kind, basis: Basis, mean: float, most: int, lots: int, seed: int = 0) -> float:
    """The share of lots that meet at any look, with one after every fruit up to `most`."""
    random, wanted, met = np.random.default_rng(seed), Specification({"brix": _LIMITS}, basis), 0
    for _ in range(lots):
        known = {("b", ""): _calibration(kind, random)}
        tally, analysed = Tally(), []
        for count, (answer, true) in enumerate(list(_lot(kind, mean, most, random)), 1):
            tally.add([Fruit([answer])], wanted)
            if count <= kind.lab_values:
                analysed.append(Analysed(answer, str(true)))
            if count >= FEWEST:
                numbers = Numbers(sample_of(tally.readings, analysed, _LIMITS, None), known)
                if Judge([Test(numbers, _LIMITS)], wanted).settled() == "meets":
                    met += 1
                    break
    return met / lots


def just_below(basis: Basis) -> float:
    """The mean of a lot that only just fails."""
    return LIMIT - 0.005 + (NormalDist().inv_cdf(0.9) if basis == "share" else 0)


def clearly_good(kind: Kind) -> float:
    """The mean of a lot of which 99% would pass even if it were lower by three times the bias."""
    return LIMIT + NormalDist().inv_cdf(0.99) + 3 * kind.bias / kind.slope


def answer_of(reading: Reading) -> Answer:
    source = Source(False, reading.target, reading.unit, reading.model, reading.bundle, "")
    return Answer(source, reading.status, reading.value, (reading.high or 0) - (reading.low or 0))


class Coverage(NamedTuple):
    given: float  # the share of lots that got limits
    held: float  # of those, the share whose limits hold the laboratory's mean
    reach: float  # their mean half-width


def grape_coverage(draws: int, method: str) -> dict[tuple[str, int], Coverage]:
    """By date and number of laboratory values: lots of 30 fruit, read by a model of the other dates."""
    from ripelight.model.runtime import Source as Spectra
    from ripelight_tools import read, train
    from ripelight_tools.chemometrics.codes import rows_by_code

    data, random, found = read(SHARED / "data" / "grape_ripening.csv"), np.random.default_rng(0), {}
    assert data.id_column
    dates = np.array(data.column("date"))
    for date in map(str, np.unique(dates)):
        model, day = train(data.take(dates != date), "brix", method=method).model, data.take(dates == date)
        fruit = rows_by_code(np.unique(day.column(data.id_column), return_inverse=True)[1])
        reader = model.bind(Spectra(wavelengths=day.wavelengths, quantity=model.bundle.conditions.quantity))
        answers = [answer_of(reading) for reading in reader.read_many(day.spectra, fruit)]
        true = [day.column("brix")[rows[0]] for rows in fruit]
        known, wanted = {(model.digest, ""): Calibration.of(model)}, np.mean(np.array(true, float))
        for lab_values in (0, 5):
            limits = []
            for _ in range(draws):
                chosen = random.permutation(len(fruit))[:30]
                tally = Tally().add((Fruit([answers[n]]) for n in chosen), Specification())
                analysed = [Analysed(answers[n], true[n]) for n in chosen[:lab_values]]
                mean = summarise(tally, Specification(), known, analysed).models[0].mean
                if mean and mean.low is not None and mean.high is not None:
                    limits.append((mean.low <= wanted <= mean.high, (mean.high - mean.low) / 2))
            found[date, lab_values] = Coverage(len(limits) / draws, *np.mean(limits or [(1, 0)], axis=0))
    return found


@click.command()
@click.option("--lots", default=400, help="For each figure.")
@click.option("--most", default=100, help="Fruit scanned of a lot that just fails.")
@click.option("--method", default="auto", help="For the grapes.")
def main(lots: int, most: int, method: str) -> None:
    print("| Simulated model | Just below a share, meets | Just below a mean | Good, meets within 60 |")
    print("|---|---|---|---|")
    for seed, (name, kind) in enumerate(KINDS.items() if lots else ()):
        bases: tuple[Basis, ...] = "share", "mean"
        shares = [share_meeting(kind, basis, just_below(basis), most, lots, seed) for basis in bases]
        shares.append(share_meeting(kind, "share", clearly_good(kind), 60, lots, seed))
        print(f"| {name} |", *(f"{share:.1%} |" for share in shares), flush=True)
    if (SHARED / "data" / "grape_ripening.csv").exists():
        print(
            "\n| Grapes' date | Laboratory values | Got limits | Held | Half-width |\n|---|---|---|---|---|"
        )
        for (date, lab_values), each in grape_coverage(200, method).items():
            print(f"| {date} | {lab_values} | {each.given:.0%} | {each.held:.1%} | {each.reach:.2f} |")


if __name__ == "__main__":
    main()
