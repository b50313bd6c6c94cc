"""A text that is read in pieces, by several processes, reads as a short one does."""

import os

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ripelight.errors import InputError
from ripelight_tools.readers import decoding, text
from ripelight_tools.readers.load import read
from ripelight_tools.readers.processes import shared_map
from ripelight_tools.readers.sheet import read_sheet

NM = list(range(700, 760, 3))
SPECTRA = np.random.default_rng(0).uniform(0.1, 0.9, (300, len(NM))).round(4)
NAMES = [f"a{n}" for n in range(300)]


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "_PIECE", 1024)
    monkeypatch.setattr(text, "_HEAD", 2000)
    monkeypatch.setattr(text, "_HEAD_ROWS", 5)
    monkeypatch.setattr("threading.active_count", lambda: 1)  # other tests may have left idle threads

    def load(content, encoding="utf-8"):
        (tmp_path / "t.csv").write_bytes(content.encode(encoding))
        return read(tmp_path / "t.csv")

    return load


def table(names=NAMES, spell=str, spectra=SPECTRA):
    rows = [[name, *map(spell, scan)] for name, scan in zip(names, spectra.tolist(), strict=True)]
    return "".join(",".join(map(str, row)) + "\n" for row in [["id", *NM], *rows])


FORMS = {
    "plain": table(),
    "CRLF": table().replace("\n", "\r\n"),
    "CR": table().replace("\n", "\r"),
    "no last line end": table().strip(),
    "empty lines": table().replace("\n", "\n\n,,\n"),
    "decimal commas": table().replace(",", ";").replace(".", ","),
    "quoted decimal commas": table(spell=lambda value: f'"{value}"'.replace(".", ",")),
    "spaces": table().replace(",", "  "),
    "exponents": table(spell="{:+.3E}".format),
    "no leading zeros": table(spell=lambda value: str(value)[1:]),
    "quoted names": table([f'"{name}"' for name in NAMES]),
    "header repeated": table().replace("a200,", table().partition("\n")[0] + "\na200,"),
}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_the_same(load, form, encoding):
    data = load(FORMS[form], encoding)
    assert data.columns == {"id": NAMES}
    assert_allclose(data.spectra, SPECTRA)
    assert data.places[-1] == ("line 901" if form == "empty lines" else f"line {301 + ('header' in form)}")


@pytest.mark.parametrize("name", ["a, b", 'a "b"', "a\n" * 600 + "b", "库尔勒香梨"], ids=len)
def test_an_awkward_name_far_down_is_kept(load, name):
    names = [*NAMES[:200], name, *NAMES[201:]]
    cells = [*NAMES[:200], '"{}"'.format(name.replace('"', '""')), *NAMES[201:]]
    data = load(table(cells), "gbk")
    assert data.columns["id"] == names
    assert_allclose(data.spectra, SPECTRA)


@pytest.mark.parametrize("cell", ["", "nan", "inf", "0.4x", "null", "0.1,0.2"])
@pytest.mark.parametrize("row", [100, 299])
def test_a_bad_cell_far_down_is_named(load, row, cell):
    spectra = SPECTRA.astype(object)
    spectra[row, -1] = cell
    with pytest.raises(InputError, match=rf"line {row + 2}, column 2[12]:"):
        load(table(spectra=spectra))


@pytest.mark.parametrize("empty", ["", "NA"])
def test_empty_bands_must_be_empty_to_the_end(load, empty):
    spectra = SPECTRA.astype(object)
    spectra[:, [0, 7, 8]] = empty
    assert_allclose(load(table(spectra=spectra)).spectra, np.delete(SPECTRA, [0, 7, 8], axis=1))
    spectra[250, 7] = 0.5
    with pytest.raises(InputError, match="at 721"):
        load(table(spectra=spectra))


def test_a_second_block_far_down_is_told_apart(load):
    data = load(f"Reflectance\n{table()}Absorbance\n{table(spectra=SPECTRA * 2)}")
    assert_allclose(data.spectra, SPECTRA)
    assert "--part" in data.warnings[0]


def test_the_work_of_a_helper_that_dies_is_still_done(load):
    parent = os.getpid()

    def work(job):
        if job == 9 and os.getpid() != parent:
            os._exit(1)
        return job * job

    assert list(shared_map(work, range(30))) == [job * job for job in range(30)]


@pytest.mark.parametrize(("word", "encoding"), [("Jabłko", "cp1250"), ("Яблоко", "cp1251")])
def test_a_guessed_encoding_is_pointed_out(load, tmp_path, monkeypatch, word, encoding):
    content = table([word, *NAMES[1:]])
    data = load(content, encoding)
    for found in (data, read_sheet(tmp_path / "t.csv")):
        assert repr(found.columns["id"][0]) in found.warnings[0]
        assert "UTF-8" in found.warnings[0]
    assert not load(content).warnings
    monkeypatch.setattr("locale.getencoding", lambda: encoding)
    assert load(content, encoding).columns["id"][0] == word
