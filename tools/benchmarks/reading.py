"""Reading wide tables, against pandas. Each figure is a whole process, imports included."""

import os
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

_OURS = "from ripelight_tools.readers.load import read; read({!r})"
_PANDAS = "import pandas; pandas.{}({!r}{}).iloc[:, 2:].to_numpy(float)"


def _seconds(code: str, folder: str) -> float:
    # Both sides run from compiled bytecode, as installed packages do, even where a checkout keeps none.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": folder}
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", code], check=True, env=environment)
    return time.perf_counter() - start


def _rows(scans: int, points: int) -> Iterator[list[object]]:
    random = np.random.default_rng(0)
    yield ["sample_id", "brix", *np.linspace(400, 1000, points).round(2).tolist()]
    for row in range(scans):
        yield [f"a{row}", 10 + row % 50 / 10, *random.random(points).round(6).tolist()]


def _save(path: Path, rows: Iterable[list[object]], commas: bool) -> None:
    if path.suffix == ".xlsx":
        import openpyxl

        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        book.save(path)
        return
    lines = (",".join(map(str, row)) + "\n" for row in rows)
    with path.open("w") as file:
        file.writelines(line.replace(",", ";").replace(".", ",") if commas else line for line in lines)


def main() -> None:
    print("| Table | Ripelight, s | pandas, told the layout, s | Ratio |\n|---|---|---|---|")
    cases = [
        (300, 250, "csv"),
        (12_000, 300, "csv"),
        (100_000, 300, "csv"),
        (1000, 2048, "csv"),
        (1000, 2048, "commas"),
        (1000, 300, "xlsx"),
    ]
    with TemporaryDirectory() as folder:
        for scans, points, kind in cases:
            path = Path(folder, "t.xlsx" if kind == "xlsx" else "t.csv")
            _save(path, _rows(scans, points), commas=kind == "commas")
            options = {"commas": ", sep=';', decimal=','", "xlsx": ", engine='calamine'"}.get(kind, "")
            peer = _PANDAS.format("read_excel" if kind == "xlsx" else "read_csv", str(path), options)
            # By turns, so that a busy moment falls on both.
            times = [[_seconds(code, folder) for code in (_OURS.format(str(path)), peer)] for _ in range(5)]
            ours, theirs = np.min(times, axis=0)
            name = "CSV with decimal commas" if kind == "commas" else kind.upper()
            print(f"| {scans:,} x {points:,} {name} | {ours:.2f} | {theirs:.2f} | {theirs / ours:.1f} |")


if __name__ == "__main__":
    main()
