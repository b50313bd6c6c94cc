"""A Device on emulated pins whose fruit land in a list, for tests of one cycle."""

from ripelight.alarms import Alarms
from ripelight.emulator.pins import EmulatedPins
from ripelight.products.grader import Grader
from ripelight.scan.device import Device
from ripelight.scan.labels import Labels
from ripelight.status import Status


class ListStore:
    def __init__(self):
        self.records = []
        self.problem = None

    def add(self, record, wait=False):
        self.records.append(record)

    def obstacle(self):
        return self.problem


def make_device(clock, models=(), cycle="points"):
    labels = Labels(clock)
    return Device(
        clock=clock,
        pins=EmulatedPins(clock),
        alarms=Alarms(),
        status=Status(device="test", cycle=cycle, emulated=True),
        grader=Grader(models, labels.temperature),
        labels=labels,
        store=ListStore(),
    )
