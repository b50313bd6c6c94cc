"""The two USB models that only seabreeze's C library knows, as that library describes them.

Defining such a class enters it in pyseabreeze's table.
"""

from seabreeze.pyseabreeze import features
from seabreeze.pyseabreeze.devices import EndPointMap, SeaBreezeDevice, TriggerMode
from seabreeze.pyseabreeze.protocol import OBPProtocol, OOIProtocol
from seabreeze.pyseabreeze.transport import USBTransport


class FlameNir(SeaBreezeDevice):  # type: ignore[misc]
    model_name = "FLAMENIR"
    transport = (USBTransport,)
    usb_vendor_id, usb_product_id = 0x2457, 0x104B
    usb_endpoint_map = EndPointMap(ep_out=0x01, lowspeed_in=0x81, highspeed_in=0x82)
    usb_protocol = OOIProtocol
    dark_pixel_indices = ()
    integration_time_min, integration_time_max, integration_time_base = 1000, 655_350_000, 1
    spectrum_num_pixel, spectrum_raw_length, spectrum_max_value = 128, 2 * 128, 65535
    trigger_modes = TriggerMode.supported("NORMAL")
    # As on a Jaz, no byte follows a frame, and the memory holds the saturation level.
    feature_classes = (
        features.eeprom.SeaBreezeEEPromFeatureOOI,
        features.spectrometer.SeaBreezeSpectrometerFeatureJAZ,
    )


class OceanFx(SeaBreezeDevice):  # type: ignore[misc]
    model_name = "FLAMEX"
    transport = (USBTransport,)
    usb_vendor_id, usb_product_id = 0x2457, 0x2001
    usb_endpoint_map = EndPointMap(ep_out=0x01, lowspeed_in=0x81)
    usb_protocol = OBPProtocol
    dark_pixel_indices = ()
    integration_time_min, integration_time_max, integration_time_base = 10, 10_000_000, 1
    spectrum_num_pixel, spectrum_raw_length, spectrum_max_value = 2136, 2 * 2136 + 64, 65535
    trigger_modes = TriggerMode.supported("OBP_NORMAL")
    feature_classes = (features.spectrometer.SeaBreezeSpectrometerFeatureHDX,)
