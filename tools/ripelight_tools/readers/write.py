"""A data set as one wide table, which reads back as the same data set."""

from collections.abc import Iterator

from ripelight_tools.data.dataset import Dataset
from ripelight_tools.readers.axis import LONGEST_NM
from ripelight_tools.readers.cubes import colour_columns


def wide_rows(data: Dataset) -> Iterator[list[object]]:
    if data.wavelengths is None:
        labels = [f"ch{channel}" for channel in range(1, data.spectra.shape[1] + 1)]
    else:
        unit = " nm" if data.wavelengths[-1] > LONGEST_NM else ""  # bare, these would be taken for cm-1
        labels = [f"{nm:.10g}{unit}" for nm in data.wavelengths]
    columns = data.columns if data.colour is None else data.columns | colour_columns(data.colour)
    yield [*columns, *labels]
    for row, spectrum in enumerate(data.spectra):
        yield [*(cells[row] for cells in columns.values()), spectrum]
