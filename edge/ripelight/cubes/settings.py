"""How a cube becomes one spectrum a fruit. A recipe states it, and a bundle keeps it."""

from typing import Annotated

import msgspec


class CubeSettings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    # The fruit is where the band at `mask_nm` exceeds `threshold`. One left out is found from the cube.
    mask_nm: Annotated[float, msgspec.Meta(gt=0)] | None = None
    threshold: float | None = None
    regions: bool = False  # a spectrum each for the top, equator and bottom, in place of one for the whole
    colour_nm: tuple[float, float, float] = (641.8, 522.3, 459.8)  # the bands taken as red, green and blue
    images: bool = False  # the cube shows one lit spot, which gives an image a band and needs no mask
