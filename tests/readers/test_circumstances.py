"""The times that `replay` gives a file's fruit."""

from datetime import datetime

import numpy as np
import pytest

from ripelight_tools.readers.circumstances import circumstances
from tests.support.calibration import fruit


@pytest.mark.parametrize(
    ("columns", "clock"),
    [
        ({"Harvest Date": ["05/08/2022", "24/08/2022"]}, "12:00"),
        ({"Harvest Date": ["2021-01-01"] * 2, "Scan date": ["2022-08-05", "2022-08-24"]}, "12:00"),
        ({"pick_date": ["5-Aug-22", "24-Aug-22"], "Time": ["9:00"] * 2}, "09:00"),
        ({"Datum": ["05.08.22 09:00", "24.08.22 09:00"]}, "09:00"),
        ({"date": ["44778.375", "44797.375"]}, "09:00"),
        ({"date": ["44778", "44797"]}, "12:00"),
        ({"采收日期": ["2022年8月5日", "2022年8月24日"]}, "12:00"),
        ({"time": ["2022-08-05T09:00:00+08:00", "2022-08-24T09:00:00+08:00"]}, "09:00+08:00"),
    ],
)
def test_each_visit_keeps_its_own_day(columns, clock):
    data = fruit(2)
    data.columns.update(columns)
    known, notes = circumstances(data, list(np.arange(2)[:, None]))
    wanted = [datetime.fromisoformat(f"2022-08-{day}T{clock}").timestamp() for day in ("05", "24")]
    assert ([each.time for each in known], notes) == (wanted, [])
