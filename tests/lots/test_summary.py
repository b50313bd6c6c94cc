import inspect
import re

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from scipy import stats

from ripelight.lots import receipt, wording
from ripelight.lots.calibration import Calibration, Line
from ripelight.lots.confidence import share_limits
from ripelight.lots.lot import Limits, Lot, Specification
from ripelight.lots.summary import summarise
from ripelight.lots.tally import Analysed, Answer, Fruit, Source, Tally, fruit_of
from ripelight.lots.words import SENTENCES
from ripelight.model.reading import NOT_DETECTED, SUSPECTED

BRIX = Source(False, "brix", "°Bx", "sugar", "b", "")
GRAIN, RESIDUE = (Source(False, target, "", target, target, "") for target in ("granulation", "residue"))
GRADES = ("none", "severe")
SWEET = Specification({"brix": Limits(low=10.0)})
LINE = Line(intercept=2.4, slope=0.8, noise=0.16, bias=0.16, days=8, fruit=400)


def normal(mean, spread, count, seed=0):
    """With exactly that mean and spread."""
    values = stats.norm.ppf((np.arange(count) + 0.5) / count)
    return np.random.default_rng(seed).permutation(mean + spread * values / values.std(ddof=1)).tolist()


def answers(values, status="ok", source=BRIX):
    return [Answer(source, status, value, 1.0, (value,) * isinstance(value, str)) for value in values]


def summary(*targets, wanted=SWEET, line=None, analysed=()):
    tally = Tally().add(map(Fruit, zip(*targets, strict=True)), wanted)
    return summarise(tally, wanted, {("b", ""): Calibration(bundle="b", target="brix", line=line)}, analysed)


def reach(estimate):
    return (estimate.high - estimate.low) / 2


def test_with_nothing_known_of_the_model_the_figures_are_the_textbooks():
    values = np.r_[np.random.default_rng(0).normal(11, 1.5, 200), [10.1] * 3, [12.3] * 3, 10.09999, 12.31]
    found = summary(
        answers(values.tolist()), wanted=Specification({"brix": Limits(low=10.1, high=12.3, precision=0.1)})
    )
    [s], n, spread = found.models, len(values), values.std(ddof=1)
    assert (s.mean.low, s.mean.high) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())
    assert s.spread.value == pytest.approx(spread)
    assert s.spread.high == pytest.approx(spread * np.sqrt((n - 1) / stats.chi2.ppf(0.025, n - 1)), rel=1e-4)
    assert found.within.value == pytest.approx(np.mean((values >= 10.1) & (values <= 12.3)))
    half_widths = [
        stats.t.ppf(0.975, m - 1) * spread / np.sqrt(m) for m in n + s.more_fruit - np.array([0, 1])
    ]
    assert half_widths[0] <= 0.1 < half_widths[1]
    assert (sum(bar.fruit for bar in s.histogram), s.bias, found.verdict.assumes_no_bias) == (
        n,
        "unknown",
        True,
    )


def test_a_few_like_fruit_are_not_enough():
    [one] = (found := summary(answers([11.0]))).models
    assert (one.mean.low, one.spread, one.more_fruit, found.verdict.more_fruit) == (None, None, 9, 28)
    assert summary(answers([11.0] * 9)).verdict.outcome == "more_fruit"


def test_a_mean_of_zero_and_an_absurd_number_end_well():
    assert summary(answers([-1.0, 1.0, 1e-16])).models[0].more_fruit > 1e9
    rows = [(n, "", "", False, *BRIX, "ok", value, None, None, "[]") for n, value in enumerate((1e200, 5.0))]
    [model] = summarise(Tally().add(fruit_of(rows), SWEET), SWEET).models
    assert (model.refused, model.mean.value) == (1, 5.0)


def test_doubted_and_refused_fruit_widen_the_limits_and_then_withhold_them():
    values = sorted(normal(18, 4, 100))
    found = [summary(answers(values[:k]) + answers(values[k:], "uncertain")) for k in (100, 90, 70, 10)]
    means = [each.models[0].mean for each in found]
    assert [mean.value for mean in means] == pytest.approx([18] * 4)
    assert reach(means[0]) < reach(means[1]) < reach(means[2])
    assert (means[3].low, found[3].models[0].more_fruit) == (None, None)
    assert [(each.verdict.outcome, each.verdict.of_doubted) for each in found[2:]] == [
        ("laboratory", True)
    ] * 2
    assert reach(summary(answers(values) + answers([None] * 10, "refused")).models[0].mean) > reach(means[0])


def test_laboratory_values_stand_in_for_doubted_fruit():
    true = normal(20, 1, 40)
    doubted = answers([value - 8 for value in true], "uncertain")
    analysed = [Analysed(answer, str(value)) for answer, value in zip(doubted[:12], true, strict=False)]
    found = summary(doubted, wanted=replace(SWEET, basis="mean"), analysed=analysed)
    assert found.verdict.outcome == "meets"
    few = summary(doubted, wanted=replace(SWEET, basis="mean"), analysed=analysed[:6]).verdict
    assert (few.outcome, few.lab_values) == ("laboratory", 4)  # more fruit would be doubted too
    expected = stats.ttest_1samp(true[:12], 0).confidence_interval()
    assert (found.models[0].mean.low, found.models[0].mean.high) == pytest.approx(expected)


def test_shrinkage_is_undone_and_laboratory_values_correct_and_narrow_a_biased_day():
    true = np.array(normal(9.5, 1, 200))
    read = answers((2.4 + 0.8 * true + 0.6 + normal(0, 0.4, 200, seed=1)).tolist())
    [alone] = summary(read, line=LINE).models
    assert (alone.mean.value, alone.spread.value) == pytest.approx((10.25, 1), abs=0.05)
    assert (alone.bias, reach(alone.mean)) == ("included", pytest.approx(stats.t.ppf(0.975, 7) / 2, rel=0.05))
    analysed = [Analysed(answer, str(value)) for answer, value in zip(read[:10], true, strict=False)]
    [checked] = summary(read, line=LINE, analysed=analysed).models
    assert checked.mean.low < 9.5 < checked.mean.high < 10.25
    assert (checked.bias, checked.lab_values, reach(checked.mean) < reach(alone.mean) / 2) == (
        "measured",
        10,
        True,
    )


def test_what_the_verdict_asks_for_settles_it():
    asked = summary(answers(normal(11.9, 1, 30))).verdict
    assert (asked.outcome, asked.close) == ("more_fruit", False)
    outcomes = [summary(answers(normal(11.9, 1, 30 + asked.more_fruit + n))).verdict.outcome for n in (-2, 0)]
    assert outcomes == ["more_fruit", "meets"]

    read = answers(values := normal(12.0, 1, 200))
    line = Line(noise=0.09, bias=0.25, days=8, fruit=400)
    asked = summary(read, line=line).verdict
    assert (asked.outcome, asked.assumes_no_bias, asked.more_fruit) == ("laboratory", False, 0)
    errors = normal(0, 0.3, asked.lab_values)
    analysed = [Analysed(a, str(v + e)) for a, v, e in zip(read, values, errors, strict=False)]
    assert summary(read, line=line, analysed=analysed).verdict.outcome == "meets"
    assert summary(answers(normal(11.28, 1, 200))).verdict.close


def test_a_specification_is_a_share_or_a_mean():
    read = answers(normal(10.6, 1, 60))
    outcomes = [
        summary(read, wanted=replace(SWEET, basis=basis)).verdict.outcome for basis in ("share", "mean")
    ]
    assert outcomes == ["does_not_meet", "meets"]


def test_a_lot_of_two_kinds_is_counted_not_taken_for_a_normal_curve():
    found = summary(answers(normal(14, 0.1, 860) + normal(9.8, 0.1, 140)))
    assert (found.verdict.outcome, found.within.low < 0.86 < found.within.high) == ("does_not_meet", True)


@pytest.mark.parametrize(("shift", "share", "outcome"), [(0, 0.93, "meets"), (70, 0.86, "does_not_meet")])
def test_the_whole_specification_is_of_fruit_that_pass_every_limit(shift, share, outcome):
    grain = np.roll(["mild"] * 210 + ["none"] * 2790, 3 * shift).tolist()
    wanted = Specification({**SWEET.limits, "granulation": Limits(classes=("none",))})
    found = summary(answers(sorted(normal(11.476, 1, 3000))), answers(grain, source=GRAIN), wanted=wanted)
    assert (found.within.value, found.verdict.outcome) == (pytest.approx(share), outcome)


def test_a_model_that_misses_bad_fruit_needs_fewer_of_them_read():
    wanted = Specification({"granulation": Limits(classes=("none",))})
    tally = Tally().add(
        (Fruit([a]) for a in answers(["none"] * 1860 + ["severe"] * 140, source=GRAIN)), wanted
    )
    model = Calibration(bundle="granulation", target="granulation", classes=("none", "severe"))
    for missed, meets in ((0, True), (40, False)):
        known = {("granulation", ""): replace(model, confusion=((100, 0), (missed, 100 - missed)))}
        assert (summarise(tally, wanted, known).verdict.outcome == "meets") == meets


def test_a_target_that_nothing_read_is_not_met():
    wanted = Specification({**SWEET.limits, "firmness": Limits(low=1.0)})
    assert summary(answers(normal(15, 1, 60)), wanted=wanted).verdict.outcome != "meets"


def test_a_residue_lot_never_meets_and_doubt_is_never_clean():
    wanted = Specification({**SWEET.limits, "residue": Limits(classes=(NOT_DETECTED,))})
    clean = answers([NOT_DETECTED] * 99, source=RESIDUE)
    for last, status, expected in (
        (NOT_DETECTED, "ok", ("not_detected", 0, 100)),
        (None, "refused", ("not_detected", 0, 99)),
        (SUSPECTED, "uncertain", ("suspected", 1, 99)),
    ):
        found = summary(answers(normal(15, 1, 100)), clean + answers([last], status, RESIDUE), wanted=wanted)
        assert (found.verdict.outcome, found.verdict.suspected, found.verdict.not_detected) == expected


def test_simulated_fruit_stand_apart():
    found = summary(
        answers(normal(5, 1, 10)) + answers(normal(15, 1, 99), source=BRIX._replace(simulated=True))
    )
    assert (found.fruit, found.verdict.outcome, [m.ok for m in found.models]) == (
        10,
        "does_not_meet",
        [10, 99],
    )


@settings(max_examples=60)
@example([(5e-277, "ok")], None, 0, "share")
@given(
    st.lists(
        st.tuples(st.floats(-1e6, 1e6), st.sampled_from(["ok"] * 6 + ["uncertain", "refused"])), max_size=40
    ),
    st.sampled_from([None, LINE, replace(LINE, bias=None), replace(LINE, noise=0.0, bias=0.0)]),
    st.integers(0, 8),
    st.sampled_from(["share", "mean"]),
)
def test_any_lot_has_ordered_limits_and_a_receipt(fruit, line, lab_values, basis):
    read = [Answer(BRIX, status, None if status == "refused" else value, 1.0) for value, status in fruit]
    wanted = Specification({"brix": Limits(low=0.0, high=10.0)}, basis)
    found = summary(read, wanted=wanted, line=line, analysed=[Analysed(a, "5") for a in read[:lab_values]])
    for each in [found.within, *(e for m in found.models for e in (m.mean, m.spread))]:
        assert each is None or each.low is None or each.low <= each.value <= each.high
    assert (
        found.verdict.outcome in ("meets", "does_not_meet")
        or found.verdict.more_fruit + found.verdict.lab_values
    )
    assert "<h1>A</h1>" in receipt.receipt(Lot(id="1", name="A", started="2026-06-01T12:00Z"), found, "zh")


def test_the_receipt_names_the_specification_and_keeps_text_as_text():
    lot = Lot(id="1", name="<script>", note="{x} <b>", started="2026-06-01T12:00Z", specification=SWEET)
    english, chinese = (
        receipt.receipt(lot, summary(answers(normal(15, 1, 40))), each) for each in ("en", "zh")
    )
    assert "90% of the fruit with brix at least 10 °Bx" in english
    assert "符合规格" in chinese
    assert "<script>" not in english
    assert "{x} &lt;b&gt;" in english


def test_every_sentence_has_its_chinese():
    code = "".join(map(inspect.getsource, (receipt, wording)))
    assert set(re.findall(r'\b(?:t|self)\(\s*"([^"]+)"', code)) == set(SENTENCES)
    assert all({*re.findall(r"{\w+}", en)} == {*re.findall(r"{\w+}", zh)} for en, zh in SENTENCES.items())


def test_the_spread_allows_for_a_lot_with_less_noise_than_the_models():
    line = Line(noise=1.0, bias=0.0, days=8, fruit=400)
    spread = summary(answers(normal(13, 1.1, 100)), line=line).models[0].spread
    assert spread.value < 1.1 < spread.high


def test_laboratory_values_show_a_spread_that_the_readings_hide():
    true = normal(11.5, 1.5, 100)  # 84% pass
    read = answers([11.5 + 0.3 * (value - 11.5) for value in true])
    line = Line(noise=0.1, bias=0.01, days=8, fruit=400)
    analysed = [Analysed(answer, str(value)) for answer, value in zip(read[:10], true, strict=False)]
    assert summary(read, line=line).verdict.outcome == "meets"
    found = summary(read, line=line, analysed=analysed)
    assert found.verdict.outcome != "meets"
    assert found.models[0].spread.low < 1.5 < found.models[0].spread.high


def test_one_doubted_fruit_that_the_laboratory_fails_speaks_for_the_others():
    doubted = answers([15.0] * 12, "uncertain")
    read = [*answers(normal(18, 1, 48)), *doubted]
    assert summary(read, analysed=[Analysed(doubted[0], "14.5")]).verdict.outcome == "meets"
    found = summary(read, analysed=[Analysed(doubted[0], "7")])
    assert (found.verdict.outcome, found.verdict.of_doubted) == ("laboratory", True)
    assert found.within.low == pytest.approx(share_limits(0.8, 60)[0])
    assert summary(read).verdict.outcome == "laboratory"  # a fifth are doubted, and they are the lowest


@pytest.mark.parametrize("status", ["ok", "uncertain"])
def test_strays_near_a_limit_are_counted_as_failing_until_the_laboratory_clears_them(status):
    line = Line(noise=0.5, bias=0.01, days=8, fruit=400)
    strays = answers([11.5] * 8, status)
    read = [*answers(normal(16, 1, 52)), *strays]
    assert summary(read, line=line).verdict.outcome == "laboratory"
    for true, outcome in (("11.5", True), ("8", False)):
        found = summary(read, line=line, analysed=[Analysed(stray, true) for stray in strays[:6]])
        assert (found.verdict.outcome == "meets") == outcome
    far = Specification({"brix": Limits(low=0.0)})
    assert summary(read, wanted=far, line=line).verdict.outcome == "meets"


def test_a_failing_fruit_with_an_ordinary_reading_leaves_the_count_to_the_laboratory():
    line = Line(noise=0.1, bias=0.01, days=8, fruit=400)
    read = answers(normal(17, 1, 200))
    analysed = [Analysed(read[0], "9"), *(Analysed(answer, str(answer.value)) for answer in read[1:])]
    asked = summary(read, line=line, analysed=analysed[:20]).verdict
    assert (asked.outcome, asked.lab_values) == ("laboratory", 40)
    assert summary(read, line=line, analysed=analysed[:60]).verdict.outcome == "meets"


def test_five_laboratory_values_do_not_clear_a_third_of_the_lot():
    read = answers(normal(18, 1, 65)) + answers(normal(18, 1, 35), "uncertain")
    analysed = [Analysed(answer, str(answer.value)) for answer in read[65:]]
    asked = summary(read, analysed=analysed[:5]).verdict
    assert (asked.outcome, asked.of_doubted, asked.lab_values) == ("laboratory", True, 6)
    assert summary(read, analysed=analysed[:11]).verdict.outcome == "meets"


def grain(read, confusion, analysed=()):
    wanted = Specification({"granulation": Limits(classes=("none",))})
    model = Calibration(bundle="granulation", target="granulation", classes=GRADES, confusion=confusion)
    tally = Tally().add((Fruit([answer]) for answer in read), wanted)
    return summarise(tally, wanted, {("granulation", ""): model}, analysed)


def test_ambiguous_fruit_count_as_called_only_as_far_as_validation_and_the_laboratory_bear_out():
    ambiguous = Answer(GRAIN, "uncertain", "none", plausible=GRADES)
    read, skilled = answers(["none"] * 72, source=GRAIN) + [ambiguous] * 8, ((100, 0), (2, 98))
    assert grain(read, skilled).verdict.outcome == "meets"
    assert grain(read, ()).verdict.outcome == "laboratory"
    assert grain(read, ((100, 0), (80, 20))).verdict.outcome != "meets"
    assert grain(read, skilled, [Analysed(ambiguous, "severe")]).verdict.outcome == "laboratory"
    assert grain([*read, *[ambiguous._replace(value="severe")] * 2], skilled).verdict.outcome != "meets"


def test_a_model_that_never_finds_a_failing_fruit_passes_no_lot():
    found = grain(answers(["none"] * 500, source=GRAIN), ((100, 0), (20, 0)))
    assert (found.verdict.outcome != "meets", found.within.low) == (True, 0)


def test_a_model_that_tells_only_days_apart_decides_nothing_without_the_laboratory():
    line = Line(noise=0.2, bias=0.01, days=17, fruit=200, blind=True)
    for mean, outcome in ((17, "meets"), (3, "does_not_meet")):
        read = answers(normal(mean, 1, 60))
        asked = summary(read, line=line).verdict
        assert (asked.outcome, asked.lab_values, asked.of_doubted) == ("laboratory", 5, False)
        analysed = [Analysed(answer, str(answer.value)) for answer in read[:5]]
        assert summary(read, line=line, analysed=analysed).verdict.outcome == outcome


def test_noise_that_a_lot_does_not_show_may_be_shared_by_its_fruit():
    line = Line(noise=1.0, bias=0.0, days=8, fruit=400)
    alike, varied = (summary(answers(normal(13, spread, 400)), line=line).models[0] for spread in (0.2, 1.7))
    assert reach(alike.mean) > 2 > 0.3 > reach(varied.mean)


def test_a_laboratory_that_contradicts_sure_classes_holds_the_verdict_back():
    for called, true, outcome in (("none", "severe", "meets"), ("severe", "none", "does_not_meet")):
        read = answers([called] * 300, source=GRAIN)
        assert grain(read, (), [Analysed(answer, called) for answer in read[:5]]).verdict.outcome == outcome
        asked = grain(read, (), [Analysed(answer, true) for answer in read[:5]]).verdict
        assert (asked.outcome, asked.of_doubted) == ("laboratory", False)


def test_a_limit_must_be_a_number():
    with pytest.raises(ValueError, match="not a number"):
        Limits(low=float("nan"))


def test_a_mean_of_few_fruit_leaves_room_for_a_kind_that_they_missed():
    wanted = replace(SWEET, basis="mean")
    near, far = (summary(answers(normal(mean, 1, 10)), wanted=wanted).verdict for mean in (11.5, 13))
    assert (near.outcome, 0 < near.more_fruit <= 20, far.outcome) == ("more_fruit", True, "meets")
