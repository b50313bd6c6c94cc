"""One scan saved as several files: x.csv, x_r.csv and x.txt, or a camera's raw and corrected cubes."""

import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ripelight.spectra.quantity import Quantity
from ripelight_tools.data.columns import fold
from ripelight_tools.data.dataset import Dataset
from ripelight_tools.data.names import listed
from ripelight_tools.data.stated import stated_cells
from ripelight_tools.readers.channels import is_reference, names_form, stand_apart
from ripelight_tools.readers.conditions import quantities_in

_ROUNDING = 2e-4  # of a scan's span: more than saving it again rounds off, and less than its noise


class _File(NamedTuple):
    label: Path
    data: Dataset
    tag: str  # the words of its name that may say which form of the scan it holds
    is_form: bool  # whether they surely do

    @property
    def is_reference(self) -> bool:
        return any(map(is_reference, self.tag.split()))

    @property
    def kind(self) -> str:
        return stated_cells(self.data, "quantity")[0].rstrip("%") or "".join(quantities_in(self.tag)[:1])


def one_file_each(
    parts: dict[Path, Dataset], stem: Callable[[Path], str], quantity: Quantity | None
) -> tuple[dict[Path, Dataset], list[str]]:
    """Without the files that hold another's scan again, and a warning of those."""
    groups: dict[str, list[_File]] = defaultdict(list)
    for label, data in parts.items():
        base, tag, is_form = _without_tag(stem(label), label.suffix[1:])
        groups[base].append(_File(label, data, tag, is_form))

    def rank(file: _File) -> tuple[bool, ...]:
        is_asked = bool(quantity) and file.kind == str(quantity).rstrip("%")
        is_counts = file.kind == "counts" or file.data.spectra[0].max() > 200
        return not is_asked, file.is_reference, file.kind in ("", "counts"), bool(file.tag), is_counts

    copies = []
    for files in groups.values():
        kept: list[_File] = []
        for file in sorted(files, key=rank) if len(files) > 1 else ():
            if any(_is_copy(file, other) for other in kept[:10]):
                copies.append(file.label)
            else:
                kept.append(file)
    why = "each holds another file's scan in another form. --quantity chooses the form."
    return _leaving_out(parts, copies, why)


def without_tabled(parts: dict[Path, Dataset]) -> tuple[dict[Path, Dataset], list[str]]:
    """Without the files of one scan that a table beside them holds too, and a warning of those."""
    tables, copies = [data.spectra for data in parts.values() if len(data) > 1], []
    singles = {label: data.spectra[0] for label, data in parts.items() if len(data) == 1}
    for points in {*map(len, singles.values())} & {table.shape[1] for table in tables}:
        rows = [row for table in tables if table.shape[1] == points for row in table]
        means = np.array([row.mean() for row in rows])
        for label, scan in singles.items():
            reach = _ROUNDING * np.ptp(scan)
            near = np.flatnonzero(abs(means - scan.mean()) < reach) if len(scan) == points else ()
            copies += [label] * any(abs(rows[at] - scan).max() < reach for at in near)
    return _leaving_out(parts, copies, "a table holds the same scans.")


def _leaving_out(
    parts: dict[Path, Dataset], copies: list[Path], why: str
) -> tuple[dict[Path, Dataset], list[str]]:
    names, left = listed((label.as_posix() for label in copies), 3), set(copies)
    kept = {label: data for label, data in parts.items() if label not in left}
    return kept, [f"Left out {names}: {why}"] * bool(copies)


def _without_tag(stem: str, suffix: str) -> tuple[str, str, bool]:
    """A file's path less the words that may say which form it holds; those; and whether they surely do."""
    *folders, name = fold(stem).split("/")
    words = re.split(r"[-_ .()]+", name)
    forms = [word for word in [*folders, *words, fold(suffix)] if word.isalpha() and names_form(word)]
    folders = [folder for folder in folders if folder not in (*forms, fold(suffix))]
    words = [word for word in words if word and word not in forms]
    tag, is_form = " ".join(forms), True
    if len(words) > 1 and words[-1].isalpha() and len(words[-1]) <= (1 if forms else 3):
        tag, is_form = f"{tag} {words.pop()}".strip(), False
    return "/".join([*folders, " ".join(words)]), tag, is_form


def _is_copy(one: _File, other: _File) -> bool:
    """Names alone do not always tell: pear_a and pear_r may be two sides, and pear.0 and pear.1 two scans."""
    if len(one.data) != len(other.data):
        return False
    tag, its_tag = one.tag, other.tag
    if one.kind != other.kind and (
        (one.kind and other.kind) or not (tag and its_tag) or len(tag + its_tag) == 2
    ):
        return True
    if one.is_reference and one.data.spectra.shape == other.data.spectra.shape:  # or a white peach
        return not other.is_reference and ("ref" in tag or stand_apart(one.data.spectra, other.data.spectra))
    if one.is_form and other.is_form:
        suffixes = {file.label.suffix.lower() for file in (one, other)}
        if tag != its_tag or (len(suffixes) == 2 and all(suffix[1:].isalpha() for suffix in suffixes)):
            return not (one.is_reference and other.is_reference)
    if one.data.spectra.shape != other.data.spectra.shape or (len(tag) > 1 and not one.is_form):
        return False
    ours, theirs = one.data.spectra[0], other.data.spectra[0]
    with np.errstate(all="ignore"):
        ratio, absorbance = 10**-theirs, -np.log10(theirs)
        forms = [100 * theirs, theirs / 100, ratio, 100 * ratio, absorbance, 2 + absorbance]
    forms += [theirs] * (not tag or not its_tag)
    return any(
        np.mean(np.abs(form - ours) <= 1e-3 * np.ptp(ours) + 1e-4 * np.abs(ours)) > 0.95 for form in forms
    )
