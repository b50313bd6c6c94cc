import msgspec
import pytest

from ripelight.emulator.belt import POMELO_GRADING
from ripelight.errors import InputError
from ripelight.model.reading import Reading
from ripelight.products.lanes import GradingSettings
from tests.support.station import pomelo_models


def readings(granulation, brix, brix_status="ok"):
    return [
        Reading(model="a", bundle="", target="granulation", status="ok", value=granulation),
        Reading(model="b", bundle="", target="brix", status=brix_status, value=brix),
    ]


@pytest.mark.parametrize(
    ("fruit", "lane"),
    [
        (readings("none", 11.0), "premium"),
        (readings("none", 10.9), "sound"),
        (readings("mild", 13.0), "juice"),
        (readings("another class", 13.0), "recheck"),
        (readings("none", 12.0, "uncertain"), "recheck"),
        (readings("none", None, "refused"), "recheck"),
        ([], "recheck"),
    ],
)
def test_the_first_rule_that_fits_decides_and_doubt_fits_none(fruit, lane):
    assert POMELO_GRADING.lane(fruit) == lane


@pytest.mark.parametrize(
    ("when", "message"),
    [
        ('{ Granulaton = ["none"] }', "did you mean 'granulation'"),
        ('{ granulation = ["milde"] }', "did you mean 'mild'"),
        ("{ granulation = { min = 1 } }", "is a class"),
        ('{ brix = ["high"] }', "is a number"),
    ],
)
def test_a_rule_that_could_never_fit_is_an_error(when, message):
    grading = msgspec.toml.decode(f'[[rules]]\nlane = "一级"\nwhen = {when}', type=GradingSettings)
    with pytest.raises(InputError, match=rf"grading.rules\[0\].when: .*{message}"):
        grading.check(pomelo_models())
