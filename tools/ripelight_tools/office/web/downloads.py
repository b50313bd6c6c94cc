"""A table as a file. Users' text stays text in both kinds."""

import io
import re
from datetime import date
from urllib.parse import quote

import xlsxwriter

from ripelight.csv_output import EXCEL_MARK, Rows, write_rows
from ripelight.errors import InputError
from ripelight.screen.web import File

_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_MOST_XLSX_ROWS = 1_048_576  # Excel's own limit


def attachment(content: bytes, kind: str, name: str, suffix: str) -> File:
    safe = quote(re.sub(r"[^\w-]+", "-", name))
    return File(content, kind, f"attachment; filename*=UTF-8''{safe}.{suffix}")


def table_file(rows: Rows, name: str, suffix: str) -> File:
    if suffix == "xlsx":
        return attachment(_workbook(rows), _XLSX, name, suffix)
    write_rows(text := io.StringIO(), rows)
    return attachment((EXCEL_MARK + text.getvalue()).encode(), "text/csv; charset=utf-8", name, suffix)


def _workbook(rows: Rows) -> bytes:
    options = {"constant_memory": True, "default_date_format": "yyyy-mm-dd", "nan_inf_to_errors": True}
    with xlsxwriter.Workbook(file := io.BytesIO(), options) as book:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, 63, 14)
        for at, row in enumerate(rows):
            if at == _MOST_XLSX_ROWS:
                raise InputError("the table has more rows than Excel takes; download it as CSV")
            for column, cell in enumerate(row):
                if isinstance(cell, int | float | date):
                    sheet.write(at, column, cell)
                elif cell:  # `write` would take "{=...}" for a formula, whatever the options
                    sheet.write_string(at, column, str(cell), None if at else bold)
    return file.getvalue()
