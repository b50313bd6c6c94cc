"""What a lot's readings say about the lot, if its fruit were picked at random."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from ripelight.lots import confidence
from ripelight.lots.classes import Classes
from ripelight.lots.estimate import Estimate
from ripelight.lots.histogram import Bar, histogram
from ripelight.lots.lot import Limits, Specification
from ripelight.lots.numbers import Calibrations, Numbers
from ripelight.lots.sample import Sample, sample_of
from ripelight.lots.tally import Analysed, Bin, Source, Sums, Tally, checksum
from ripelight.lots.verdict import FEWEST, Judge, Test, Verdict
from ripelight.model.reading import NOT_DETECTED, SUSPECTED
from ripelight.model.target_names import target_key

MEAN_PRECISION = 0.05  # of the mean, unless the lot's specification says otherwise
SHARE_PRECISION = 0.1

_Readings = dict[Source, dict[Bin, Sums]]


class ModelSummary(msgspec.Struct, frozen=True, kw_only=True):
    """One target's figures, over every model that took its turn at it. Limits are 95% limits."""

    model: str
    target: str
    unit: str
    simulated: bool  # an emulated instrument or a simulated model; never added to real readings
    screen: bool = False  # for residues
    bundles: list[str] = []
    instruments: list[str] = []
    ok: int
    uncertain: int
    refused: int
    lab_values: int = 0  # that went into the figures
    # Whether the limits hold the bias that the bundle expects, or the one that the laboratory found.
    bias: Literal["included", "measured", "unknown"] = "unknown"
    withheld: bool = False  # too many fruit were doubted or refused for there to be limits
    mean: Estimate | None = None  # of the lot's true values
    spread: Estimate | None = None  # their standard deviation
    histogram: list[Bar] = []
    shares: dict[str, Estimate] = {}  # by class
    within: Estimate | None = None  # this target's limits
    precision: float | None = None  # wanted of the mean, or of each share
    more_fruit: int | None = None  # to scan for that precision; None if no number would reach it


class LotSummary(msgspec.Struct, frozen=True, kw_only=True):
    """If a lot holds real and simulated fruit, all but `models` is of the real ones."""

    fruit: int  # neither voided nor diverted
    voided: int = 0
    diverted: dict[str, int] = {}  # by cause; they are run again
    lanes: dict[str, int] = {}
    simulated: bool = False
    models: list[ModelSummary] = []
    within: Estimate | None = None  # the share that is within the whole specification
    verdict: Verdict | None = None  # None with neither a specification nor a residue screen


class _Target(NamedTuple):
    summary: ModelSummary
    readings: Numbers | Classes | None  # None if every fruit was refused
    bins: _Readings


def summarise(
    tally: Tally,
    specification: Specification,
    calibrations: Calibrations | None = None,
    analysed: Sequence[Analysed] = (),
) -> LotSummary:
    counted = [kind for kind in tally.fruit if not (kind.void or kind.cause)]
    simulated = bool(tally.fruit) and all(kind.simulated for kind in counted or tally.fruit)
    fruit = {kind: n for kind, n in tally.fruit.items() if kind.simulated == simulated}
    targets = [_target(own, specification, calibrations or {}, analysed) for own in _by_target(tally)]
    lanes: Counter[str] = Counter()
    diverted: Counter[str] = Counter()
    within: Counter[bool | None] = Counter()
    mark = checksum(specification)
    for kind, n in fruit.items():
        if kind.cause and not kind.void:
            diverted[kind.cause] += n
        elif not kind.void:
            lanes[kind.lane] += n
            within[kind.within if kind.limits == mark else None] += n
    together = within[True] / (within[True] + within[False] or 1)
    share, verdict = _judge([t for t in targets if t.summary.simulated == simulated], specification, together)
    return LotSummary(
        fruit=lanes.total(),
        voided=sum(n for kind, n in fruit.items() if kind.void),
        diverted=dict(sorted(diverted.items())),
        lanes={lane: n for lane, n in sorted(lanes.items(), key=lambda item: (-item[1], item[0])) if lane},
        simulated=simulated,
        models=[target.summary for target in targets],
        within=share,
        verdict=verdict,
    )


def _by_target(tally: Tally) -> list[_Readings]:
    """A model and its successor pool their fruit. Models that read the same fruit stay apart."""
    targets: dict[tuple[bool, str, str], _Readings] = defaultdict(dict)
    for source in sorted(tally.readings):
        targets[source.simulated, source.target, source.unit][source] = tally.readings[source]
    groups = []
    for (simulated, *_), own in targets.items():
        fruit = sum(n for k, n in tally.fruit.items() if k.simulated == simulated and not (k.void or k.cause))
        if sum(sums[0] for bins in own.values() for sums in bins.values()) <= fruit:
            groups.append(own)
        else:
            models = dict.fromkeys(source.model for source in own)
            groups += [{s: bins for s, bins in own.items() if s.model == model} for model in models]
    return groups


def _target(
    own: _Readings, specification: Specification, calibrations: Calibrations, analysed: Sequence[Analysed]
) -> _Target:
    first, limits = min(own), specification.of(min(own).target)
    known = [calibrations[key] for s in own if (key := (s.bundle, s.instrument)) in calibrations]
    counts: Counter[str] = Counter()
    names = {name for calibration in known for name in calibration.classes}
    for bins in own.values():
        for place, (n, *_) in bins.items():
            counts[place.status] += n
            if isinstance(place.at, str):
                names.add(place.at)
    screen = any(calibration.screen for calibration in known) or bool(names & {SUSPECTED, NOT_DETECTED})
    sample = sample_of(own, () if screen else analysed, limits, sorted(names) or None)
    summary = ModelSummary(
        model=" + ".join(dict.fromkeys(source.model for source in own)),
        target=first.target,
        unit=first.unit,
        simulated=first.simulated,
        screen=screen,
        bundles=sorted({source.bundle for source in own} - {""}),
        instruments=sorted({source.instrument for source in own} - {""}),
        ok=counts["ok"],
        uncertain=counts["uncertain"],
        refused=counts["refused"],
        lab_values=sample.lab_values,
        withheld=sample.withheld and sample.unsure > 0,
        precision=limits.precision,
    )
    if not sample.points:
        return _Target(summary, None, own)
    readings = Classes(sample, known) if names else Numbers(sample, calibrations)
    summary = (
        _with_shares(summary, readings) if isinstance(readings, Classes) else _with_mean(summary, readings)
    )
    return _Target(
        replace(summary, within=readings.within(limits) if limits.restrict else None), readings, own
    )


def _more(needed: int, sample: Sample) -> int | None:
    if sample.too_unsure or (sample.stand_ins_a_fruit and max(needed, FEWEST) > sample.size):
        return None
    return max(math.ceil(max(needed, FEWEST) - sample.size), 0)


def _with_mean(summary: ModelSummary, numbers: Numbers) -> ModelSummary:
    precision = summary.precision or MEAN_PRECISION * abs(numbers.centre) or None
    more, lasting = None, numbers.lasting_reach()
    if precision and (room := precision**2 - lasting**2) > 0:
        needed = confidence.count_for_mean(numbers.seen_spread, math.sqrt(room))
        more = _more(needed, numbers.sample)
    biases = [bias for _, bias in numbers.biases]
    known = "measured" if all(bias.measured for bias in biases) else "included"
    return replace(
        summary,
        bias=known if all(bias.known for bias in biases) else "unknown",
        mean=numbers.mean(),
        spread=numbers.spread(),
        histogram=histogram(numbers.points),
        precision=precision,
        more_fruit=more,
    )


def _with_shares(summary: ModelSummary, classes: Classes) -> ModelSummary:
    precision = summary.precision or SHARE_PRECISION
    shares = {name: classes.share([name]) for name in classes.names}
    needed = max((confidence.count_for_share(share.value, precision) for share in shares.values()), default=0)
    return replace(summary, shares=shares, precision=precision, more_fruit=_more(needed, classes.sample))


def _judge(
    targets: list[_Target], specification: Specification, together: float
) -> tuple[Estimate | None, Verdict | None]:
    screens = [target for target in targets if target.summary.screen]
    restricted = [(t, limits) for t in targets if (limits := specification.of(t.summary.target)).restrict]
    together += sum(_correction(target, limits) for target, limits in restricted)
    tests = [Test(target.readings, limits) for target, limits in restricted if target.readings]
    unread = {*map(target_key, specification.restricted)} - {
        target_key(t.summary.target) for t in targets if t.readings
    }
    share = Judge(tests, specification, together).within() if tests and not unread else None

    verdict = None
    screened = {target.readings for target in screens}
    if graded := [test for test in tests if test.readings not in screened]:
        verdict = Judge(graded, specification, together if graded == tests else 0.0).verdict()
    if unread and not (verdict and verdict.outcome == "does_not_meet"):
        verdict = Verdict(outcome="more_fruit", more_fruit=FEWEST)
    return share, _screened(screens, verdict) if screens else verdict


def _correction(target: _Target, limits: Limits) -> float:
    """How far the estimate of one target's share lies from a plain count of its readings."""
    places = [
        (n, limits.admit(place.at if isinstance(place.at, str) else total / n))
        for bins in target.bins.values()
        for place, (n, total, _) in bins.items()
        if place.at is not None
    ]
    if not (places and target.summary.within):
        return 0.0
    return target.summary.within.value - sum(n for n, within in places if within) / sum(n for n, _ in places)


def _screened(screens: list[_Target], verdict: Verdict | None) -> Verdict:
    """A lot that was screened for residues never meets anything."""

    def found(target: _Target, name: str) -> int:
        places = [(place, sums[0]) for bins in target.bins.values() for place, sums in bins.items()]
        return sum(
            n for place, n in places if place.at == name and (place.status == "ok" or name == SUSPECTED)
        )

    suspected = max(found(target, SUSPECTED) for target in screens)
    clear = min(found(target, NOT_DETECTED) for target in screens)
    if suspected:
        verdict = Verdict(outcome="suspected")
    elif verdict is None or verdict.outcome == "meets":
        verdict = (
            Verdict(outcome="not_detected") if clear else Verdict(outcome="more_fruit", more_fruit=FEWEST)
        )
    return replace(verdict, suspected=suspected, not_detected=clear)
