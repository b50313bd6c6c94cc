"""What can be changed from the office. Doing any of it twice does no harm."""

import tempfile
from pathlib import Path
from typing import TypeVar

import msgspec

from ripelight.errors import InputError
from ripelight.lots.lot import Text
from ripelight.notices import Code
from ripelight.screen.declined import Declined
from ripelight_tools.errors import Translatable
from ripelight_tools.office.source import Source
from ripelight_tools.office.web.words import Words
from ripelight_tools.readers.grid import WORKBOOKS
from ripelight_tools.readers.sheet import read_sheet

T = TypeVar("T")

_MOST_DETAILS = 100


class Outcome(msgspec.Struct):
    said: str
    details: list[str] = []


class _Correction(msgspec.Struct):
    id: str
    grower: Text
    block: Text
    # What the form showed. A field that was left alone must not undo another's correction.
    shown_grower: str | None = None
    shown_block: str | None = None


class _File(msgspec.Struct):
    name: str
    content: bytes


class _Upload(msgspec.Struct):
    file: _File
    lot: str = ""


def _decoded(body: bytes, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(body, type=kind)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise Translatable("The form was not understood: {cause}", cause=error) from None


def correct(source: Source, body: bytes, words: Words) -> Outcome:
    given = _decoded(body, _Correction)
    fields = {"grower": (given.grower, given.shown_grower), "block": (given.block, given.shown_block)}
    if not all(" ".join(new.split()).isprintable() for new, _ in fields.values()):
        raise Translatable("A name cannot hold control characters.")
    source.correct(
        given.id, {name: " ".join(new.split()) for name, (new, old) in fields.items() if new != old}
    )
    return Outcome(words.t("Saved."))


def add_laboratory(source: Source, body: bytes, words: Words) -> Outcome:
    given = _decoded(body, _Upload)
    suffix = next((each for each in WORKBOOKS if given.file.name.lower().endswith(each)), ".csv")
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / f"sheet{suffix}").write_bytes(given.file.content)
        try:
            joined = source.add_laboratory(sheet := read_sheet(path), given.lot)
        except InputError as error:
            raise Declined(
                400, Code.not_done, cause=words.explain(error).replace(str(path), given.file.name)
            ) from None
    said = words.t("Stored values for {n} fruit.", n=len({value.fruit_id for value in joined.values}))
    if joined.problems:
        said += " " + words.t("Left out: {n}.", n=len(joined.problems))
    details = [warning.replace(str(path), given.file.name) for warning in sheet.warnings]
    for places, cause in joined.problems[:_MOST_DETAILS]:
        lines = ", ".join(place.removeprefix("line ") for place in places)
        details.append(words.t("line {n}: {cause}", n=lines, cause=words.explain(cause)))
    return Outcome(said, details)


def set_outlines(source: Source, body: bytes, words: Words) -> Outcome:
    file = _decoded(body, _Upload).file
    return Outcome(words.t("Outlines stored: {n}.", n=len(source.set_outlines(file.content, file.name).all)))
