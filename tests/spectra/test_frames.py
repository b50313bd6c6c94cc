import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from ripelight.spectra.frames import bands, clipping_level, fruit_frames, saturated
from ripelight_tools.readers.load import read

PIXELS = np.linspace(0, 1, 256)
FRUIT = np.exp(-(((PIXELS - 0.6) / 0.2) ** 2))
OTHER = 30_000 * (PIXELS < 0.4)


def test_the_real_sorters_edge_frames_are_dropped(shared):
    runs = []
    with (shared / "files/tables/online_nir_watermelon_gbk.csv").open(encoding="gbk") as file:
        for first, *cells in csv.reader(file):
            if first.startswith("Sample No"):
                runs.append([])
            elif runs and first.isdigit():
                runs[-1].append(cells)
    kept = ["".join(str(int(keep)) for keep in fruit_frames(np.array(run, float), 65535)) for run in runs]
    assert kept == ["0011110", "011110", "0011110", "0011100"]


def test_a_dim_stranger_at_the_edge_does_not_set_the_shape():
    frames = np.array([OTHER / 100, 9000 * FRUIT, 4000 * FRUIT, 8000 * FRUIT, OTHER])
    assert fruit_frames(frames, 65535).tolist() == [False, True, True, True, False]


def test_charge_left_in_the_first_pixel_is_not_saturation():
    frame = 9000 * FRUIT
    frame[0] = 65535
    assert not saturated(frame, 65535)
    frame[100] = 63_000
    assert saturated(frame, 65535)


@given(arrays(np.float64, st.tuples(st.integers(0, 8), st.integers(3, 40)), elements=st.floats(0, 65535)))
def test_a_saturated_frame_is_never_kept(frames):
    kept = fruit_frames(frames, 65535)
    assert kept.shape == (len(frames),)
    assert not any(saturated(frame, 65535) for frame in frames[kept])


@given(st.lists(st.floats(500, 50_000), min_size=1, max_size=12))
def test_brightness_alone_never_leaves_fewer_than_two(peaks):
    kept = fruit_frames(2400 + np.outer(peaks, FRUIT), 65535)
    assert kept.sum() >= min(2, len(peaks))
    assert kept[np.array(peaks) < 2.9 * min(peaks)].all()


def test_real_passes_keep_the_middle_of_each_melon(shared):
    every = read(shared / "data/watermelon_frames.csv", everything=True)
    data = read(shared / "data/watermelon_frames.csv")
    names = np.array(data.column(data.id_column))
    assert len(set(names)) == 45
    for name in set(names):
        light = np.ptp(bands(data.spectra[names == name, 2:]), axis=1)
        frames = np.array(data.columns["sorter_frame"], int)[names == name]
        assert len(frames) >= 2
        assert np.all(np.diff(frames) == 1)
        assert 1 < frames[0] < frames[-1] < every.column("fruit").count(name)
        assert light.max() < 3.3 * light.min()


@pytest.mark.parametrize("full_scale", [4095, 16383, 28_000, 65535, 200_000])
def test_a_sorters_full_scale_is_found_from_its_frames(full_scale):
    frames = np.minimum(np.outer([5, 0.4, 0.3, 0.5], FRUIT) * full_scale, full_scale).round()
    assert clipping_level(frames) == full_scale
    assert clipping_level(frames[1:]) == np.inf
