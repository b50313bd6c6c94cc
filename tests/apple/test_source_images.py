from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter

from ripelight.cubes.envi import open_cube, write_cube
from ripelight.cubes.references import Corrected
from ripelight.cubes.source_images import SIDE, Spot, fault, find_source, folding, pictures, survey


def distances(shape, row, column):
    rows, columns = np.indices(shape) + 0.5
    return np.hypot(rows - row, columns - column)


def lit(shape, spot):
    """A disc with a glow round it, whatever its size in pixels."""
    away = distances(shape, spot.row, spot.column) / spot.radius
    edge = np.clip((1 - away) * spot.radius + 0.5, 0, 1)
    return 0.25 * edge + 0.15 * np.exp(-(away**2) / 1.5)


def cube(path, values):
    write_cube(path, values.astype(np.float32), 500.0 + 100 * np.arange(values.shape[2]), {})
    return path


@given(st.floats(8, 40), st.floats(-0.6, 0.6), st.floats(-0.6, 0.6))
def test_the_source_is_found_at_any_scale_and_place(radius, down, across):
    size = int(5 * radius)
    true = Spot(size / 2 + down * radius, size / 2 + across * radius, radius)
    picture = gaussian_filter(lit((size, size + 7), true), 0.8)
    picture += np.random.default_rng(0).normal(0, 0.003, picture.shape)
    picture[1, 2] = 50  # a hot pixel
    assert find_source(picture) == pytest.approx(true, abs=0.03 * radius)


@given(st.floats(20, 80), st.floats(5, 10))
def test_folding_keeps_an_even_picture_even(centre, radius):
    assert folding(centre, radius, 100) @ np.ones(100) == pytest.approx(1)


@pytest.mark.parametrize(("power", "background", "blur"), [*product((0, 0.5, 1, 2), (0, 0.05), (0.6, 2))])
def test_a_whole_fruit_under_flood_light_is_no_source(power, background, blur):
    height = np.sqrt(np.clip(1 - (distances((120, 120), 60, 60) / 22) ** 2, 0, 1))
    picture = gaussian_filter(np.where(height > 0, 0.6 * height**power, 0) + background, blur)
    assert find_source(picture + np.random.default_rng(0).normal(0, 0.002, picture.shape)) is None


@pytest.mark.parametrize(
    "picture",
    [
        np.zeros((60, 60)),
        np.ones((1, 1)),
        np.random.default_rng(0).normal(0.4, 0.01, (60, 60)),
        np.exp(-((distances((90, 90), 45, 45) / 18) ** 2)),  # a soft beam, with no edge
        lit((60, 60), Spot(30, 30, 2)),
        lit((60, 60), Spot(6, 30, 12)),  # cut by the frame
        lit((60, 60), Spot(30, 30, 24)),  # no room for the glow
    ],
)
def test_other_scenes_hold_no_source(picture):
    assert find_source(picture) is None


def stack_of(picture):
    spot = find_source(picture)
    down, across = (folding(at, spot.radius, size) for at, size in zip(spot[:2], picture.shape, strict=True))
    return (down @ picture @ across.T)[None]


@given(st.integers(-8, 8), st.integers(-8, 8), st.floats(1.5, 4), st.floats(0.8, 20))
def test_a_glint_in_the_disc_is_named(down, across, radius, brightness):
    picture = lit((80, 80), Spot(40, 40, 15))
    assert fault(stack_of(picture)) == ""
    picture += gaussian_filter(brightness * (distances((80, 80), 40 + down, 40 + across) < radius), 0.7)
    assert fault(stack_of(picture)) == "glint"


def test_a_white_under_the_spot_serves_as_one_under_flood_light(tmp_path):
    spot, lamp = Spot(40.3, 37.8, 14), np.array([900, 3000, 2000])
    apple = cube(tmp_path / "apple.hdr", lit((80, 76), spot)[..., None] * lamp + 100)
    dark = cube(tmp_path / "d.hdr", np.full((3, 76, 3), 100))
    disc = distances((80, 76), *spot[:2]) < spot.radius
    stacks = []
    for light in (np.ones((5, 76)), disc):
        white = cube(tmp_path / "w.hdr", light[..., None] * lamp + 100)
        source = Corrected(open_cube(apple), white, dark)
        stacks.append(pictures(source, find_source(survey(source))))
    assert stacks[0].shape == (3, SIDE, SIDE)
    assert stacks[1] == pytest.approx(stacks[0], rel=1e-5)
    expected = lit((SIDE, SIDE), Spot(0, 0, 15))
    assert np.median(np.abs(stacks[0] / expected - 1)) < 0.03
