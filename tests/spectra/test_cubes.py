"""ENVI files, references, masks and each fruit's features."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import ndimage, stats

from ripelight.cubes import envi
from ripelight.cubes.envi import open_cube, write_cube
from ripelight.cubes.fruit import NoFruit, ascending_wavelengths, measure
from ripelight.cubes.masks import find_fruit, patches
from ripelight.cubes.references import Corrected
from ripelight.cubes.settings import CubeSettings
from ripelight.errors import InputError

NM = np.array([459.8, 522.3, 641.8, 700, 815.8, 950])
LINES, SAMPLES = np.indices((60, 90))
PAPER = CubeSettings(mask_nm=815.8, threshold=0.2)


def disc(line, sample, radius):
    return np.hypot(LINES - line, SAMPLES - sample) <= radius


FRUIT = [disc(17, 20, 11), disc(14, 60, 9), disc(45, 40, 12)]
SCENE = np.where(
    np.any(FRUIT, axis=0)[..., None], np.random.default_rng(0).beta(2, 5, (60, 90, 6)) + 0.4, 0.03
)
WHITE = np.linspace(1500, 2500, 90)[None, :, None] * np.linspace(0.6, 1, 6) + 100


def save(header, pixels, interleave="bil", wavelengths=NM, **fields):
    write_cube(header, pixels, wavelengths, {"interleave": interleave} | fields)
    order = {"bip": (0, 1, 2), "bil": (0, 2, 1), "bsq": (2, 0, 1)}[interleave]
    header.with_suffix(".raw").write_bytes(pixels.transpose(order).tobytes())
    return header


def fruit_of(header, settings=PAPER, **references):
    return measure(Corrected(open_cube(header), **references), settings, "tray")


@pytest.mark.parametrize("reference_lines", [1, 4, 60])
@pytest.mark.parametrize("interleave", ["bil", "bip", "bsq"])
def test_spectra_and_colour_are_those_of_each_fruits_pixels(
    tmp_path, monkeypatch, interleave, reference_lines
):
    monkeypatch.setattr(envi, "_BLOCK_VALUES", 3000)
    save(tmp_path / "WHITEREF_tray.hdr", WHITE.repeat(reference_lines, axis=0))
    save(tmp_path / "darkReference.hdr", np.full((reference_lines, 90, 6), 100, np.uint16), "bip")
    found = fruit_of(save(tmp_path / "tray.hdr", SCENE * (WHITE - 100) + 100, interleave))
    assert [one.name for one in found] == ["tray_1", "tray_2", "tray_3"]
    for one, mask in zip(found, FRUIT, strict=True):
        assert one.spectra[0] == pytest.approx(SCENE[mask].mean(axis=0), rel=1e-5)
        hues = SCENE[mask][:, [2, 1, 0]]
        moments = np.column_stack([hues.mean(axis=0), hues.std(axis=0), np.cbrt(stats.moment(hues, 3))])
        assert one.colour[0] == pytest.approx(moments.ravel(), rel=1e-4)


def test_regions_descending_micrometres_and_dead_pixels(tmp_path):
    scene = np.where(
        FRUIT[2][..., None], np.select([LINES < 42, LINES < 50], [0.3, 0.5], 0.7)[..., None] * NM / 800, 0
    )
    scene[45, 40, 0] = np.nan
    header = save(tmp_path / "a.hdr", scene[..., ::-1], wavelengths=NM[::-1] / 1000)
    [one] = fruit_of(header, CubeSettings(threshold=0.2, regions=True))
    assert one.spectra == pytest.approx(np.outer([0.3, 0.5, 0.7], NM / 800), rel=1e-5)


def test_the_threshold_is_found_and_an_empty_or_bright_tray_has_no_fruit(tmp_path):
    found = fruit_of(save(tmp_path / "a.hdr", SCENE), CubeSettings())
    assert [one.patch.area for one in found] == [mask.sum() for mask in FRUIT]
    noise = np.random.default_rng(1).normal(0, 0.01, SCENE.shape)
    for scene in (noise, noise + 0.04, 2 - 1.2 * SCENE.clip(0, 0.4) * 3):
        with pytest.raises(NoFruit):
            fruit_of(save(tmp_path / "a.hdr", scene), CubeSettings())


def test_clipping_counts_only_beyond_a_glint(tmp_path):
    counts = (SCENE * 2000).astype(np.uint16)
    counts[disc(17, 20, 2)] = counts[disc(14, 60, 6), 3] = 4095
    found = fruit_of(save(tmp_path / "a.hdr", counts), CubeSettings(threshold=400))
    assert [one.saturated for one in found] == [False, True, False]


def test_touching_fruit_are_parted_but_a_pear_or_a_holed_fruit_is_not():
    touching = disc(17, 17, 13) | disc(17, 41, 12) | disc(39, 29, 12) | disc(20, 61, 9)
    assert [round(one.centre[1], -1) for one in find_fruit(touching)] == [20, 40, 60, 30]
    assert len(find_fruit(disc(36, 40, 18) | disc(18, 40, 11))) == 1
    assert len(find_fruit(disc(30, 40, 25) & ~disc(22, 40, 4) & ~disc(39, 42, 4) | disc(3, 85, 2))) == 1


@given(arrays(bool, (9, 12), fill=st.nothing()))
def test_patches_are_scipys_components(mask):
    labels, count = ndimage.label(mask)
    found = patches(mask)
    assert len(found) == count
    for patch in found:
        [label] = set(labels[patch.box][patch.mask])
        assert label
        assert patch.area == np.sum(labels == label)


def test_a_cube_opens_by_either_file_and_honours_its_offset(tmp_path):
    header = save(tmp_path / "a.bil.hdr", SCENE, **{"header offset": "16"})
    (data := tmp_path / "a.bil").write_bytes(bytes(16) + (tmp_path / "a.bil.raw").read_bytes())
    assert np.array_equal(open_cube(header).pixels(), SCENE)
    assert np.array_equal(open_cube(data).pixels(), SCENE)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"lines": "61"}, "need 263520 bytes, but it has 259200"),
        ({"samples": "many"}, "'samples' must be a whole number"),
        ({"data type": "6"}, "data type 6"),
        ({"wavelength": "{1, 2}"}, "6 bands, but 2 wavelengths"),
    ],
)
def test_a_bad_header_is_told_why(tmp_path, fields, message):
    with pytest.raises(InputError, match=message):
        open_cube(save(tmp_path / "a.hdr", SCENE, **fields))


def test_unfit_references_are_refused(tmp_path):
    cube = save(tmp_path / "a.hdr", (SCENE * 1000).astype(np.uint16), tint="10")
    bright, black = save(tmp_path / "b.hdr", WHITE), save(tmp_path / "c.hdr", WHITE * 0)
    for references, message in [
        ({}, "needs a white reference"),
        ({"white": black, "dark": bright}, "swapped"),
        ({"white": save(tmp_path / "d.hdr", WHITE[:, :50])}, "50 samples"),
        ({"white": save(tmp_path / "e.hdr", WHITE, tint="20")}, "exposed for 20 ms"),
    ]:
        with pytest.raises(InputError, match=message):
            fruit_of(cube, **references)


def test_the_real_kernel_is_one_oval(shared):
    [kernel] = fruit_of(shared / "data/maize_kernel_cube.raw", CubeSettings())
    assert 0.45 < kernel.patch.area / (31 * 43) < 0.6
    assert np.array_equal(ndimage.binary_fill_holes(kernel.patch.mask), kernel.patch.mask)


@pytest.mark.parametrize("interleave", ["bil", "bip", "bsq"])
def test_frame_offsets_are_skipped(tmp_path, interleave):
    header = save(
        tmp_path / "a.hdr",
        SCENE,
        interleave,
        **{"major frame offsets": "{3, 5}", "minor frame offsets": "{0, 2}"},
    )
    stored = SCENE.transpose(envi._AXES[interleave])
    frames = (b"abc" + b"".join(row.tobytes() + b"zz" for row in frame) + b"12345" for frame in stored)
    header.with_suffix(".raw").write_bytes(b"".join(frames))
    assert np.array_equal(open_cube(header).pixels(), SCENE)


def test_an_esri_header_says_the_same(tmp_path):
    pixels = (1000 * SCENE - 50).astype(">i2")
    keys = (
        "byteorder M\nlayout bsq\nnrows 60\nncols 90\nnbands 6\nnbits 16\npixeltype signedint\nskipbytes 4\n"
    )
    (tmp_path / "a.hdr").write_text(
        f"{keys}bandgapbytes 2\nWAVELENGTHS\n{chr(10).join(map(str, NM))}\nWAVELENGTHS_END\n"
    )
    (tmp_path / "a.bsq").write_bytes(
        b"head" + b"..".join(band.tobytes() for band in pixels.transpose(2, 0, 1))
    )
    cube = open_cube(tmp_path / "a.bsq")
    assert np.array_equal(cube.pixels(), pixels)
    assert np.array_equal(cube.wavelengths, NM)


@pytest.mark.parametrize(("own_dark", "tint"), [(True, "5"), (False, "5.0"), (False, "5,0"), (False, "5 ms")])
def test_a_white_at_another_exposure_is_scaled(tmp_path, own_dark, tint):
    light, dark = WHITE - 100, 0 * WHITE + 100
    cube = save(tmp_path / "a.hdr", SCENE * light + dark, tint="20")
    save(tmp_path / "DARKREF_a.hdr", dark, tint="20")
    save(tmp_path / "WHITEREF_a.hdr", light / 4 + dark - 30 * own_dark, tint=tint)
    if own_dark:
        save(tmp_path / "WHITEDARKREF_a.hdr", dark - 30, tint="5")
    assert fruit_of(cube)[0].spectra[0] == pytest.approx(SCENE[FRUIT[0]].mean(axis=0), rel=1e-5)


def test_a_cameras_two_detectors_are_not_interleaved(tmp_path):
    nm = np.concatenate([np.arange(700, 1001, 20.0), np.arange(970, 1400, 30.0)])
    cube = open_cube(save(tmp_path / "a.hdr", np.ones((2, 2, len(nm))), wavelengths=nm))
    assert ascending_wavelengths(cube).tolist() == [*nm[:16], *nm[18:]]
