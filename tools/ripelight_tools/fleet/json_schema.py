"""The payloads as a JSON Schema. `python -m ripelight_tools.fleet.json_schema` prints it."""

import msgspec

from ripelight.products.orders import Order
from ripelight.telemetry.messages import LabMessage, ReadingMessage, ResendMessage, StatusMessage
from ripelight.telemetry.orders import OrderMessage


def schema_text() -> str:
    payloads, parts = msgspec.json.schema_components(
        [ReadingMessage, LabMessage, StatusMessage, ResendMessage, OrderMessage, Order]
    )
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Ripelight MQTT payloads",
        "anyOf": payloads[:-1],  # an Order travels only inside its message
        "$defs": parts,
    }
    return msgspec.json.format(msgspec.json.encode(schema), indent=1).decode()


if __name__ == "__main__":
    print(schema_text())
