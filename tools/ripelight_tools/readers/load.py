"""From whatever a user gives to one data set."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any, TypedDict, Unpack, cast, get_args

import numpy as np
from msgspec import structs
from numpy.typing import ArrayLike

from ripelight.cubes.envi import cube_name, find_header
from ripelight.cubes.fruit import NoFruit
from ripelight.cubes.references import is_spare
from ripelight.cubes.settings import CubeSettings
from ripelight.errors import InputError, unknown_name
from ripelight.files import DATABASE_NAME, is_sqlite
from ripelight.spectra.frames import clipping_level, fruit_frames
from ripelight.spectra.quantity import Quantity
from ripelight_tools.data.columns import find_id_column
from ripelight_tools.data.dataset import Column, Dataset
from ripelight_tools.data.names import natural_key
from ripelight_tools.progress import progress, say
from ripelight_tools.readers.channels import ROLE, references, references_by_role
from ripelight_tools.readers.choices import Choice, Choices, Direction
from ripelight_tools.readers.companions import one_file_each, without_tabled
from ripelight_tools.readers.conditions import settle, with_columns
from ripelight_tools.readers.cubes import SATURATED, CubeReader, with_cube_columns
from ripelight_tools.readers.formats import read_file
from ripelight_tools.readers.grid import WORKBOOKS, NoSpectra
from ripelight_tools.readers.memory import read_array, read_frame
from ripelight_tools.readers.merge import merge
from ripelight_tools.readers.rows import FRAME
from ripelight_tools.readers.selection import select

_NOT_DATA = re.compile(
    r"[.~].*|thumbs\.db|desktop\.ini|.*\.(png|jpe?g|bmp|gif|tiff?|pdf|docx?|pptx?|html?|md|rlm|toml|zip|py)",
    re.IGNORECASE,
)


Place = str | PathLike[str]
# Files, folders or a collector's URL; a DataFrame or an array, with one row a scan; or what `read` gave.
Data = Place | Sequence[Place] | ArrayLike | Dataset


class ReadOptions(TypedDict, total=False):
    """The options of every command that takes data, and `wavelengths` in nm for an array."""

    wavelengths: ArrayLike | None
    lab: Place | None
    quantity: Quantity | None
    instrument: str | None
    integration_ms: float | None
    sheet: str | int | None
    part: str | int | None
    scans_in: Direction | None
    white: Place | None
    dark: Place | None
    mask_nm: float | None
    threshold: float | None
    regions: bool | None
    preview: Place | None
    where: str | Sequence[str] | Mapping[str, Any] | None  # each COLUMN=VALUE or COLUMN!=VALUE
    exclude: Place | ArrayLike | None  # fruit's names, or a file of them


def read(
    data: Data,
    *,
    cube: CubeSettings | None = None,
    everything: bool = False,
    pixels: bool = False,
    **options: Unpack[ReadOptions],
) -> Dataset:
    """Spectra with their descriptive columns. What was left out or is in doubt is in its `warnings`.

    The options overrule the `cube` settings of a recipe or a bundle. `everything` keeps edge frames and
    references too, and `pixels` takes a row for each pixel of a cube.
    """
    return read_with(data, options, {}, cube=cube, everything=everything, pixels=pixels)[0]


def read_with(
    data: Data,
    options: ReadOptions,
    given: Mapping[str, Column],
    *,
    cube: CubeSettings | None = None,
    everything: bool = False,
    pixels: bool = False,
    compact: bool = False,
) -> tuple[Dataset, list[str | None]]:
    """`read`, for a caller who was `given` columns, by name or as values; and the name of each of those.

    Values belong to the rows as they are before `where` and `exclude`, which know a fruit by its name.
    With `compact`, a large table's spectra are float32.
    """
    _check(options)
    lab, wavelengths = _path(options.get("lab")), options.get("wavelengths")
    stated = options.get("quantity"), options.get("instrument"), options.get("integration_ms")
    places = _places(data)
    if wavelengths is not None and (places or isinstance(data, Dataset)):
        raise InputError("wavelengths is for an array or a DataFrame; files and data sets have their own")
    chooses = any(options.get(name) is not None for name in ("where", "exclude"))
    if isinstance(data, Dataset) and not lab and not any(stated) and not chooses:
        return data.with_values(**given)
    try:
        if isinstance(data, Dataset):
            found, everything = data, True
        elif places:
            found = _read_places(places, options, replace(cube_reader(options, cube), pixels=pixels), compact)
        elif hasattr(data, "columns") and hasattr(data, "iloc"):
            found = read_frame(data, wavelengths)
        else:
            found = read_array(cast(ArrayLike, data), wavelengths)
        if lab:
            from ripelight_tools.readers.lab import join_lab

            found = join_lab(found, lab)
    except OSError as error:
        if error.filename is None:
            raise
        raise InputError(f"{error.filename}: {error.strerror}") from error
    found = with_cube_columns(replace(found, id_column=find_id_column(found.columns)))
    found, names = (found if everything else _fruit_only(found)).with_values(**given)
    named = dict(zip(given, names, strict=True))
    found = settle(select(found, options, named.get("fruit"), named.get("target")), *stated)
    said = data.warnings if isinstance(data, Dataset) else []
    say(*(warning for warning in found.warnings if warning not in said))
    return found, names


def cube_reader(options: Mapping[str, Any], stated: CubeSettings | None) -> CubeReader:
    names = ("mask_nm", "threshold", "regions")
    chosen = {name: options.get(name) for name in names if options.get(name) is not None}
    return CubeReader(
        settings=structs.replace(stated or CubeSettings(), **chosen),
        white=_path(options.get("white")),
        dark=_path(options.get("dark")),
        preview=_path(options.get("preview")),
    )


def _check(options: ReadOptions) -> None:
    for name, value in options.items():
        if name not in ReadOptions.__annotations__:
            raise InputError(unknown_name("option", name, ReadOptions.__annotations__))
        if value is None:
            continue
        if name == "quantity" and value not in get_args(Quantity):
            raise InputError(unknown_name("quantity", str(value), get_args(Quantity)))
        if name in ("integration_ms", "mask_nm") and not (
            isinstance(value, Real) and 0 < float(value) < np.inf
        ):
            raise InputError(f"{name} must be a number above 0, not {value!r}")
        if name == "scans_in" and value not in get_args(Direction):
            raise InputError(f"scans_in must be 'rows' or 'columns', not {value!r}")
        if name == "instrument" and not isinstance(value, str):
            raise InputError(f"instrument must be text, not {value!r}")
        if name in ("lab", "white", "dark", "preview") and not isinstance(value, str | PathLike):
            raise InputError(f"{name} must be a path, not a {type(value).__name__}")


def _path(place: Place | None) -> Path | None:
    return None if place is None else Path(place).expanduser()


def _places(data: Data) -> list[Place]:
    """The paths or the URL, if that is what the data is."""
    given: list[Any] = list(data) if isinstance(data, list | tuple | Iterator) else [data]
    if not given:
        raise InputError("no data was given")
    if given[0] is not data and any(isinstance(each, Dataset) or hasattr(each, "columns") for each in given):
        raise InputError(
            "a list may hold only paths; join several DataFrames first, with pd.concat(frames), or "
            "pd.concat(dict_of_frames, names=['batch']) to keep their names as a column"
        )
    return given if all(isinstance(each, str | PathLike) for each in given) else []


def is_url(place: object) -> bool:
    if not isinstance(place, str) or ("://" not in place and "password=" not in place):
        return False
    from ripelight_tools.fleet import database

    return database.is_url(place)


def _read_places(places: list[Place], options: ReadOptions, cubes: CubeReader, compact: bool) -> Dataset:
    if url := next(filter(is_url, places), None):
        if len(places) > 1:
            raise InputError("a database's URL cannot be read together with other data")
        return _read_database(str(url))
    paths = [Path(place).expanduser() for place in places]
    source = str(paths[0]) + (f" and {len(paths) - 1} more" if len(paths) > 1 else "")
    several, lab = len(paths) > 1 or _is_folder(paths[0]), _path(options.get("lab"))
    parts: dict[Path, Dataset] = {}
    unread: list[tuple[Path, str, bool]] = []
    files = [*_files(paths, [lab, cubes.white, cubes.dark] * several)]
    for path, label, was_named in progress(files, "Reading", "file", disable=None) if several else files:
        sheet, part = Choice("sheet", options.get("sheet")), Choice("part", options.get("part"))
        choices = Choices(sheet, part, options.get("scans_in"), compact)
        try:
            if _is_cube(path):
                parts[label] = cubes.read(path, _stem(label))
            else:
                parts[label] = _read_database(path) if _is_database(path) else read_file(path, choices)
        except (NoSpectra, NoFruit) as error:
            may_be_lab = several and not lab and path.suffix.lower() in (".csv", *WORKBOOKS)
            hint = " (a sheet of laboratory values is given with --lab)" * may_be_lab
            unread.append((label, f"{error}{hint}", was_named))
    # Instruments also save each scan in a form of their own, under the same name.
    stems = set(map(_stem, parts))
    unread = [each for each in unread if _stem(each[0]) not in stems]
    if named := [why for _, why, was_named in unread if was_named]:
        raise InputError(named[0])
    warnings = [f"Left out {why}." for _, why, _ in unread]
    if not parts:
        raise InputError(" ".join([f"{source}: no file here holds spectra.", *warnings[:3]]))
    parts, copies = one_file_each(parts, _stem, options.get("quantity"))
    parts, tabled = without_tabled(parts)
    data = merge([_labelled(part, label, several) for label, part in parts.items()], source)
    return replace(data, warnings=[*warnings, *copies, *tabled, *data.warnings])


def _is_folder(path: Path) -> bool:
    """A device's data folder counts as one file."""
    return path.is_dir() and not _is_database(path)


def _files(paths: Sequence[Path], others: list[Path | None]) -> Iterator[tuple[Path, Path, bool]]:
    """Each file of spectra once, what to call it, and whether the user named it."""
    seen = {(find_header(other) or other).resolve() for other in others if other}
    are_distinct = len({path.name for path in paths}) == len(paths)
    for path in paths:
        found = [(path, Path(path.name) if are_distinct else path)]
        if is_folder := _is_folder(path):
            inside = sorted(
                (file.relative_to(path) for file in path.rglob("*") if file.is_file()), key=natural_key
            )
            wanted = [file for file in inside if not any(map(_NOT_DATA.fullmatch, file.parts))]
            found = [(path / file, file if len(paths) == 1 else path / file) for file in wanted]
        for file, label in found:
            header = find_header(file)
            is_left = header and (is_folder or len(paths) > 1) and is_spare(header)
            if not is_left and (identity := (header or file).resolve()) not in seen:
                seen.add(identity)
                yield file, label, not is_folder


def _is_cube(path: Path) -> bool:
    return path.suffix.lower() in (".img", ".bil", ".bip", ".bsq") or find_header(path) is not None


def _stem(label: Path) -> str:
    return (
        label.with_name(cube_name(label)) if label.suffix.lower() == ".hdr" else label.with_suffix("")
    ).as_posix()


def _is_database(path: Path) -> bool:
    """A device's data folder, or any SQLite file."""
    return (path / DATABASE_NAME).is_file() or is_sqlite(path)


def _read_database(place: Path | str) -> Dataset:
    # Its libraries take longer to import than most tables take to read.
    from ripelight_tools.readers.databases import read_database

    return read_database(place)


def _labelled(data: Dataset, label: Path, several: bool) -> Dataset:
    """Name a one-scan file's fruit after the file, and keep the rows of several files apart."""
    stem = _stem(label)
    id_column = find_id_column(data.columns)
    if id_column is None and (len(data) == 1 or data.columns.get(ROLE, []).count("sample") == 1):
        data = replace(data, columns={"name": [stem] * len(data)} | data.columns)
    elif not several and not data.cube:
        return data
    elif id_column and FRAME in data.columns:  # every sorter file counts from 1
        data = replace(
            data, columns=data.columns | {id_column: [f"{stem}_{n}" for n in data.columns[id_column]]}
        )
    places = [label.as_posix() if len(data) == 1 else f"{label.as_posix()}, {place}" for place in data.places]
    folder = {"folder": label.parent.as_posix()} if label.parent.parts else {}
    return with_columns(replace(data, places=places), {"file": label.as_posix()} | folder)


def _fruit_only(data: Dataset) -> Dataset:
    keep = np.ones(len(data), bool)
    notes, warnings = list(data.notes), list(data.warnings)
    if marked := references_by_role(data.columns, data.spectra):
        keep[marked] = False
        said = notes if ROLE in data.columns else warnings
        said.append(f"Left out {data.some_places(np.array(marked))}: marked as a dark or a white.")
    named, alike = references(data.columns.get(data.id_column or "", []), data.spectra)
    if named:
        keep[named] = False
        warnings.append(f"Left out {data.some_places(np.array(named))}: a dark or a white, by its name.")
    if alike:
        warnings.append(
            f"Kept {data.some_places(np.array(alike))}: named like a reference, but it looks like the fruit. "
            "If it is one, give --exclude."
        )
    for row, cell in enumerate(data.columns.get(SATURATED, [])):
        if cell.lower() == "true":
            keep[row] = False
            warnings.append(f"Left out {data.places[row]}: the camera is saturated on it.")
    if FRAME in data.columns and data.id_column:
        frames: dict[str, list[int]] = defaultdict(list)
        for row, (fruit, frame) in enumerate(
            zip(data.columns[data.id_column], data.columns[FRAME], strict=True)
        ):
            if frame:
                frames[fruit].append(row)
        full_scale = clipping_level(data.spectra)
        for fruit, rows in frames.items():
            keep[rows] = fruit_frames(data.spectra[rows], min(full_scale, clipping_level(data.spectra[rows])))
            if not keep[rows].any():
                warnings.append(f"Left out fruit {fruit}: each of its frames is saturated.")
        left_out = f"{np.sum(~keep)} of {len(data)} frames were left out as saturated or at the fruit's edge."
        notes += [left_out] * (not keep.all())
    if not keep.any():
        raise InputError(f"{data.source}: every scan is a reference or is saturated")
    return replace(data if keep.all() else data.take(keep), notes=notes, warnings=warnings)
