"""Random tables, written in each layout and read back."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from ripelight_tools.data.columns import find_id_column
from ripelight_tools.readers import decoding, text
from ripelight_tools.readers.table import read_table


def turn(rows):
    return [list(row) for row in zip(*rows, strict=True)]


def wide(names, nm, scans):
    return [["sample_id", *nm], *([name, *scan] for name, scan in zip(names, scans, strict=True))]


def down(names, nm, scans):
    return turn([["Wavelength (nm)", *nm], *wide(names, nm, scans)[1:]])


def long(names, nm, scans):
    points = [
        [name, x, y] for name, scan in zip(names, scans, strict=True) for x, y in zip(nm, scan, strict=True)
    ]
    return [["sample", "wavelength", "value"], *points]


def melted(names, nm, scans):
    points = sorted(long(names, nm, scans)[1:], key=lambda point: point[1])
    return [["variable", "value", "id"], *([f"X{x}", y, name] for name, x, y in points)]


def pairs(names, nm, scans):
    return turn(
        [
            row
            for name, scan in zip(names, scans, strict=True)
            for row in ([name, "nm", *nm], ["", "Abs", *scan])
        ]
    )


def pairs_of_rows(names, nm, scans):
    return [
        row for name, scan in zip(names, scans, strict=True) for row in (["Wavelength", *nm], [name, *scan])
    ]


def stacked(names, nm, scans):
    blocks = (
        [[f"Sample: {name}"], ["nm", "Abs"], *turn([nm, scan]), []]
        for name, scan in zip(names, scans, strict=True)
    )
    return [row for block in blocks for row in block]


def two_forms_down(names, nm, scans):
    return [
        ["Absorbance"],
        *down(names, nm, scans),
        [],
        ["Counts"],
        *down(names, nm, np.round(scans * 9e3).tolist()),
    ]


def two_forms_across(names, nm, scans):
    return [["Raw"], *wide(names, nm, scans), [], ["Smoothed"], *wide(names, nm, scans[:, ::-1])]


def second_axis(names, nm, scans):
    header, *rows = wide(names, nm, scans)
    return [header, ["", *np.round(1e7 / np.array(nm), 1)], *rows]


def channels(names, nm, scans):
    return wide(names, [f"{chr(65 + n % 26)}{n // 26 or ''}_{x}nm" for n, x in enumerate(nm)], scans)


def empty_bands(names, nm, scans):
    return wide(names, [*nm, round(2 * nm[-1] - nm[-2], 2)], [[*scan, "NA"] for scan in scans])


def overlapping(names, nm, scans):
    extra = np.round(np.array(nm[7:10]) + 0.4 * (nm[1] - nm[0]) - (nm[1] - nm[0]), 2).tolist()
    extra = nm[7:10] if len(nm) % 2 else extra
    return down(names, [*nm[:10], *extra, *nm[10:]], [[*scan[:10], 7, 8, 9, *scan[10:]] for scan in scans])


LAYOUTS = [
    *(wide, down, long, melted, pairs, pairs_of_rows, stacked, two_forms_down, two_forms_across),
    *(second_axis, channels, empty_bands, overlapping),
]


@pytest.mark.parametrize("layout", LAYOUTS)
@settings(max_examples=25)
@given(
    shape=st.tuples(st.integers(2, 15), st.integers(20, 60)),
    start=st.integers(350, 1100),
    step=st.sampled_from([1, 2, 3.25, 7.5, 20]),
    level=st.sampled_from([1, 100, 60_000]),
    dialect=st.sampled_from([(",", "."), (";", ","), ("\t", "."), (";", ".")]),
    piece=st.sampled_from([300, 10**6]),
    seed=st.integers(0, 999),
)
def test_a_random_table_reads_back(layout, shape, start, step, level, dialect, piece, seed):
    random = np.random.default_rng(seed)
    names = [f"pear{n}" for n in random.permutation(shape[0])]
    nm = (start + step * np.arange(shape[1])).tolist()
    curves = 0.5 + 0.3 * np.sin(np.arange(shape[1]) / 5 + 6 * random.random((shape[0], 1)))
    scans = np.round(level * (curves + 0.01 * random.random(shape)), 4)
    content = "\n".join(dialect[0].join(map(str, row)) for row in layout(names, nm, scans)).replace(
        ".", dialect[1]
    )
    with pytest.MonkeyPatch.context() as patch:  # so that a small table comes in pieces, as a long one does
        for name, value in {"_HEAD": piece, "_HEAD_ROWS": 5}.items():
            patch.setattr(text, name, value)
        patch.setattr(decoding, "_PIECE", piece)
        data = read_table(text.text_grid(decoding.Text(content.encode(), "t")))
    assert_allclose(data.wavelengths, nm)
    assert_allclose(data.spectra, scans)
    assert data.columns[find_id_column(data.columns)] == names
