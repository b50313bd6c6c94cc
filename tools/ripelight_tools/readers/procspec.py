"""SpectraSuite's ProcSpec: a zip of XML."""

import re
import zipfile
import zlib
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from ripelight.errors import InputError
from ripelight_tools.data.dataset import Dataset
from ripelight_tools.readers.bands import ascending
from ripelight_tools.readers.conditions import named_quantity

_MAX_XML_BYTES = 10_000_000  # a real one has about 1 MB
_DAMAGE = zipfile.BadZipFile, zlib.error, RuntimeError, StopIteration, ElementTree.ParseError, ValueError


def read_procspec(path: Path) -> Dataset:
    try:
        with zipfile.ZipFile(path) as archive:
            name = next(name for name in archive.namelist() if name.startswith("ps_"))
            with archive.open(name) as member:
                xml = member.read(_MAX_XML_BYTES + 1)
        if len(xml) > _MAX_XML_BYTES:
            raise InputError(f"{path}: a ProcSpec file may unpack to {_MAX_XML_BYTES // 10**6} MB at most")
        # It declares no encoding, and holds characters that XML forbids. What we need is ASCII.
        text = xml.decode("ascii", "ignore")
        root = ElementTree.fromstring(re.sub(r"[\x00-\x08\x0b-\x1f]|&#\w+;", " ", text))
        wavelengths = _last_array(root, "sourceSpectra/*/channelWavelengths")
        # Each processing step certifies its result, or refers to the one before.
        processed = _last_array(root, "certificates/*/processedPixels")
        values = processed or _last_array(root, "sourceSpectra/*/pixelValues")
        spectra = np.array([wavelengths, values])[1:]
    except _DAMAGE as error:
        raise InputError(f"{path}: not a whole ProcSpec file; save it again from SpectraSuite") from error
    if not spectra.size or not np.isfinite(spectra).all():
        raise InputError(f"{path}: the processed spectrum is empty or holds values that are not numbers")
    units = [element.get("class", "") for element in root.iterfind("certificates/*/yUnits")]
    quantity = named_quantity(f"{units[-1]} %", spectra) if units else None
    microseconds = root.findtext("sourceSpectra/*/integrationTime", "")
    stated = {
        "quantity": quantity,
        "instrument": root.findtext("sourceSpectra/*/spectrometerSerialNumber"),
        "integration_ms": f"{int(microseconds) / 1000:.10g}" if microseconds.isdigit() else None,
    }
    data = Dataset(
        source=str(path),
        spectra=spectra,
        wavelengths=np.array(wavelengths),
        columns={name: [cell] for name, cell in stated.items() if cell},
        places=[path.name],
        notes=["The processed spectrum of a ProcSpec file was read."],
    )
    return ascending(data)


def _last_array(root: ElementTree.Element, where: str) -> list[float]:
    filled = [element for element in root.iterfind(where) if len(element)]
    return [float(item.text or "") for item in filled[-1]] if filled else []
