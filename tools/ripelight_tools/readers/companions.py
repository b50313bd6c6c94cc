"""One scan saved as several files: x.csv, x_r.csv and x.txt, or a camera's raw and corrected cubes."""

import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np

from ripelight.spectra.quantity import Quantity
from ripelight_tools.data.columns import fold
from ripelight_tools.data.dataset import Dataset
from ripelight_tools.data.names import listed
from ripelight_tools.data.stated import stated_cells
from ripelight_tools.readers.channels import is_reference, names_form
from ripelight_tools.readers.conditions import quantities_in

_ENDING = re.compile(r"(.*[^-_ .(])[-_ .(]+([^\W\d_]{1,16})\)?")
_BEGINNING = re.compile(r"([^\W\d_]{1,16})[-_ ]+(.+)")


def one_file_each(
    parts: dict[Path, Dataset], stem: Callable[[Path], str], quantity: Quantity | None
) -> tuple[dict[Path, Dataset], list[str]]:
    """Without the files that hold another's scan again, and a warning of those."""
    groups: dict[tuple[str, str], list[tuple[Path, str]]] = defaultdict(list)
    for label in parts:
        folder, _, name = stem(label).rpartition("/")
        base, tag = _without_tag(name)
        groups[folder, base].append((label, tag))

    def rank(file: tuple[Path, str]) -> tuple[bool, ...]:
        label, tag = file
        kind = _kind(parts[label], tag)
        is_asked = bool(quantity) and kind == str(quantity).rstrip("%")
        return not is_asked, kind in ("", "counts"), is_reference(tag), bool(tag)

    copies = []
    for files in groups.values():
        kept: list[tuple[Path, str]] = []
        for label, tag in sorted(files, key=rank):
            if any(_is_copy(parts[label], tag, parts[other], its_tag) for other, its_tag in kept[:10]):
                copies.append(label)
            else:
                kept.append((label, tag))
    names = listed((label.as_posix() for label in copies), 3)
    warning = (
        f"Left out {names}: each holds another file's scan in another form. --quantity chooses the form."
    )
    left = set(copies)
    return {label: data for label, data in parts.items() if label not in left}, [warning] * bool(copies)


def _without_tag(name: str) -> tuple[str, str]:
    """A file's name less the word that may say which form of the scan it holds, and that word."""
    if (found := _BEGINNING.fullmatch(name)) and names_form(found[1]):
        return found[2], fold(found[1])
    found = _ENDING.fullmatch(name)
    return (found[1], fold(found[2])) if found else (name, "")


def _kind(data: Dataset, tag: str) -> str:
    return stated_cells(data, "quantity")[0].rstrip("%") or "".join(quantities_in(tag)[:1])


def _is_copy(one: Dataset, tag: str, other: Dataset, its_tag: str) -> bool:
    """Names alone do not tell: pear_a and pear_r may be two sides, and pear.0 and pear.1 two scans."""
    if len(one) != len(other):
        return False
    kinds = _kind(one, tag), _kind(other, its_tag)
    if kinds[0] != kinds[1] and (all(kinds) or not (tag and its_tag) or len(tag + its_tag) == 2):
        return True
    if tag != its_tag and all(names_form(each) for each in (tag, its_tag) if each):
        return not (is_reference(tag) and is_reference(its_tag))
    if one.spectra.shape != other.spectra.shape or (len(tag) > 1 and not names_form(tag)):
        return False
    ours, theirs = one.spectra[0], other.spectra[0]
    with np.errstate(all="ignore"):
        forms = [
            100 * theirs,
            theirs / 100,
            10**-theirs,
            100 * 10**-theirs,
            -np.log10(theirs),
            2 - np.log10(theirs),
        ]
    forms += [theirs] * (not tag or not its_tag)
    return any(
        np.mean(np.abs(form - ours) <= 1e-3 * np.ptp(ours) + 1e-4 * np.abs(ours)) > 0.95 for form in forms
    )
