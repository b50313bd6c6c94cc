"""ESRI's header for BIL, BIP and BSQ files, which some cameras write in place of ENVI's."""

import re

_KEY = re.compile(r"^[ \t]*+([A-Za-z_]+)[ \t=]+(\S.*?)[ \t]*$", re.MULTILINE)
_WAVELENGTHS = re.compile(r"^[ \t]*+WAVELENGTHS\b([-+\d.,eE\s]*)", re.MULTILINE | re.IGNORECASE)
_SAME = {
    "ncols": "samples",
    "nrows": "lines",
    "nodata": "data ignore value",
    "integrationtime": "integration time",
}
_TYPES = {"u8": 1, "s16": 2, "s32": 3, "f32": 4, "f64": 5, "u16": 12, "u32": 13}


def as_envi(text: str) -> dict[str, str] | None:
    """The ENVI fields that say the same, if it is such a header. Raises ValueError."""
    own = {key.lower(): value.lower() for key, value in _KEY.findall(text)}
    if not {"nrows", "ncols"} <= own.keys():
        return None
    bits, layout, bands = int(own.get("nbits", 8)), own.get("layout", "bil"), int(own.get("nbands", 1))
    if (kind := f"{own.get('pixeltype', 'u')[0]}{bits}") not in _TYPES:
        raise ValueError(f"pixels of {bits} bits, {own.get('pixeltype', 'unsigned')}, are not read")
    row = int(own["ncols"]) * bits // 8
    # Rows and bands may be padded, which ENVI calls frame offsets.
    minor = int(own.get("bandrowbytes", row)) - row if layout != "bip" else 0
    total = (row + minor) * bands
    major = (
        int(own.get("bandgapbytes", 0)) if layout == "bsq" else int(own.get("totalrowbytes", total)) - total
    )
    listed = _WAVELENGTHS.search(text)
    return {name: own[key] for key, name in _SAME.items() if key in own} | {
        "bands": str(bands),
        "interleave": layout,
        "data type": str(_TYPES[kind]),
        "byte order": "1" if own.get("byteorder", "i").startswith(("m", "b")) else "0",
        "header offset": own.get("skipbytes", "0"),
        "minor frame offsets": f"0, {minor}",
        "major frame offsets": f"0, {major}",
        "wavelength": listed[1].strip() if listed else "",
    }
