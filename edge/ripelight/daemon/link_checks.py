"""What `doctor` tries of the links to a broker and to a Modbus PLC."""

import os
import time
from collections.abc import Sequence
from contextlib import closing

from ripelight.alarms import Alarms
from ripelight.errors import InputError, unknown_name
from ripelight.model.runtime import Model
from ripelight.products.lanes import classes_given
from ripelight.products.slots import with_target
from ripelight.scan.belt.settings import ModbusSettings
from ripelight.telemetry.messages import topic
from ripelight.telemetry.settings import MqttSettings

PLC_S = 3.0  # for a PLC to connect and send a heartbeat


def try_broker(settings: MqttSettings, device: str, *, beside_daemon: bool) -> str:
    from ripelight.telemetry.publisher import connect_device

    requests = topic(settings.prefix, device, "resend")
    with connect_device(settings, device, beside_daemon=beside_daemon) as link:
        refusal = link.answer(link.subscribe(requests))
    link.check(refusal, requests)  # after an orderly end, or the will would call the device offline
    found = f"{settings.broker} accepts the login, the client id and the last will"
    return found if link.retains else f"{found}. It retains nothing, so only an online device gets an order"


def check_values(settings: ModbusSettings, models: Sequence[Model]) -> None:
    """A mistyped name would leave its register without a value for good."""
    for wanted in settings.values:
        if not (giving := with_target(models, wanted.target)):
            known = sorted({model.bundle.target for model in models})
            raise InputError("belt.modbus.values: " + unknown_name("target", wanted.target, known))
        for model in giving:
            if missing := [name for name in classes_given(model) if name not in wanted.classes]:
                raise InputError(f"belt.modbus.values: add {missing} to the classes of {wanted.target}")


def hears_plc(settings: ModbusSettings) -> bool:
    """Serve the registers for a moment. Our own heartbeat stands still, so the PLC keeps to fail-safe."""
    from ripelight.scan.belt.modbus import ModbusPlc, try_listening

    try:
        try_listening(settings)
    except OSError as error:
        raise InputError(
            f"{settings.listen}:{settings.port}: {os.strerror(error.errno or 0)}. Check the network cable, "
            "and belt.modbus.listen and port"
        ) from error
    with closing(ModbusPlc(settings, Alarms())) as plc:
        deadline = time.monotonic() + PLC_S
        while plc.away and time.monotonic() < deadline:
            time.sleep(0.02)
        return not plc.away
