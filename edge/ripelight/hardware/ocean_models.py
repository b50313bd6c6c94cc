"""What is particular to each Ocean Optics model, beyond what pyseabreeze's own table gets right.

No physical instrument has confirmed these facts. They rest on:

- The source of the maker's C library, as seabreeze 2.11.0 ships it: pixel counts, the QE Pro's full scale and
  queue, the coolers' commands, the Flame-NIR and the FX.
- A file from one real USB4000: its three junk pixels.
- The ST's command in pyseabreeze: non-linearity on the SR and HR2/4/6, which share its protocol.
- python-seabreeze's report 272: the ST's sums. That a frame takes the time of all its exposures is assumed.
- Memory: that the HR4000 has the USB4000's detector, and that the QE Pro's and the Ventana's coolers start by
  themselves.
"""

import re
from typing import NamedTuple

from ripelight.errors import unknown_name


class OceanModel(NamedTuple):
    driver: str  # pyseabreeze's name
    names: tuple[str, ...]  # the maker's; USB cannot tell these apart
    pixels: int | None = None  # where the driver takes the filler of the last USB packets for pixels
    junk: int = 0  # the first pixels hold something other than light
    full_scale: float | None = None  # where the driver states the converter's range, which is never filled
    cooled: bool = False
    queue: bool = False  # it keeps frames on board, and hands out the oldest
    # The driver undoes these, so only the emulator needs them.
    flipped_bits: int = 0
    first_pixel: int = 0  # its number in the wavelength polynomial
    infrared_nm: tuple[float, float] | None = None  # an InGaAs detector's usual range

    @property
    def name(self) -> str:
        return " or ".join(self.names)


MODELS = {
    model.driver: model
    for model in (
        OceanModel("ADC1000-USB", ("ADC1000-USB",)),
        OceanModel("APEX", ("Apex",), pixels=2068),
        OceanModel("FLAMENIR", ("Flame-NIR",), infrared_nm=(950, 1650)),
        OceanModel("FLAMES", ("Flame-S",)),
        OceanModel("FLAMEX", ("FX",)),
        OceanModel("HDX", ("HDX",)),
        OceanModel("HR2", ("HR2",)),
        OceanModel("HR4", ("HR4",)),
        OceanModel("HR6", ("HR6",)),
        OceanModel("HR2000", ("HR2000",)),
        OceanModel("HR2000PLUS", ("HR2000+",), flipped_bits=0x2000),
        OceanModel("HR4000", ("HR4000",), pixels=3648, junk=3, flipped_bits=0x2000),
        OceanModel("JAZ", ("Jaz",)),
        OceanModel("MAYA2000", ("Maya2000",), pixels=2080),
        OceanModel("MAYA2000PRO", ("Maya2000Pro",), pixels=2068),
        OceanModel("MAYALSL", ("MayaLSL",), pixels=2068),
        OceanModel(
            "NIRQUEST256", ("NIRQuest256",), cooled=True, flipped_bits=0x8000, infrared_nm=(900, 2050)
        ),
        OceanModel(
            "NIRQUEST512", ("NIRQuest512",), cooled=True, flipped_bits=0x8000, infrared_nm=(900, 1700)
        ),
        OceanModel("QE65000", ("QE65000",), pixels=1044, cooled=True, flipped_bits=0x8000, first_pixel=-10),
        OceanModel("QEPRO", ("QE Pro",), full_scale=200_000, cooled=True, queue=True),
        OceanModel("SPARK", ("Spark",)),
        OceanModel("SR2", ("SR2",)),
        OceanModel("SR4", ("SR4",)),
        OceanModel("SR6", ("SR6",)),
        OceanModel("ST", ("ST",)),
        OceanModel("STS", ("STS",)),
        OceanModel("TORUS", ("Torus",)),
        OceanModel("USB650", ("USB650",)),
        OceanModel("USB2000", ("USB2000",)),
        OceanModel("USB2000PLUS", ("USB2000+",)),
        OceanModel("USB4000", ("Flame-T", "USB4000"), pixels=3648, junk=3),
        OceanModel("VENTANA", ("Ventana",), cooled=True),
    )
}


def find_model(name: str) -> OceanModel:
    """By the maker's name or the driver's, whatever its case, spaces and hyphens."""
    for model in MODELS.values():
        if _plain(name) in map(_plain, (model.driver, *model.names)):
            return model
    raise ValueError(unknown_name("model", name, (each for model in MODELS.values() for each in model.names)))


def _plain(name: str) -> str:
    return re.sub(r"^OCEAN|[\s_-]", "", name.upper())
