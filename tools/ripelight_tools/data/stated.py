"""What a data set states of its measurement, as a whole or row by row."""

import numpy as np

from ripelight.spectra.quantity import Quantity
from ripelight_tools.data.columns import column_key
from ripelight_tools.data.dataset import Dataset
from ripelight_tools.data.numbers import number

_INSTRUMENT = [
    *(
        f"{what}{how}"
        for what in ("instrument", "spectrometer", "spektrometer", "gerät", "仪器", "光谱仪")
        for how in ("", "serialnumber", "serialno", "serial", "sn", "id", "no", "nr", "name", "编号")
    ),
    "deviceid",
]


def stated_cells(data: Dataset, *keys: str) -> list[str]:
    names = {column_key(name): name for name in data.columns}
    return next((data.columns[names[key]] for key in keys if key in names), [""] * len(data))


def serials(data: Dataset) -> list[str]:
    """Each row's instrument, or ""."""
    if data.instrument:
        return [data.instrument] * len(data)
    return stated_cells(data, *_INSTRUMENT)


def exposures(data: Dataset) -> set[float | None]:
    """The rows' integration times, in ms."""
    return (
        {data.integration_ms}
        if data.integration_ms
        else set(map(number, set(stated_cells(data, "integrationms"))))
    )


def stated_quantity(dataset: Dataset) -> Quantity:
    """People say "reflectance" of percentages too, and a conversion must know which it is."""
    if dataset.quantity in ("reflectance", "transmittance") and np.median(dataset.spectra[:1000]) > 2:
        return "reflectance%" if dataset.quantity == "reflectance" else "transmittance%"
    return dataset.quantity
