"""The two GPIO adapters, over stand-ins for the kernel and for the board."""

import queue
import sys
import time
import types

import gpiod
import pytest

from ripelight.clock import Clock
from ripelight.errors import InputError
from ripelight.hardware import pins_gpiod
from ripelight.hardware.checks import check_resistors
from ripelight.hardware.pin_drivers import open_pins
from ripelight.hardware.pins import InputPin, OutputPin, PinSettings


class Request:
    """What gpiod.request_lines returns. Like a Pi's kernel, it keeps a level after release."""

    def __init__(self, path, config, **_):
        self.path = path
        ((self.offset, self.settings),) = config.items()
        self.value = self.settings.output_value
        self.events = queue.Queue()
        self.released = False

    def set_value(self, offset, value):
        assert (offset, self.released) == (self.offset, False)
        self.value = value

    def reconfigure_lines(self, config):
        self.settings = config[self.offset]

    def get_value(self, offset):
        """Of an input without a resistor, which follows the chip's pull."""
        return gpiod.line.Value(
            int((self.settings.bias == gpiod.line.Bias.PULL_UP) != self.settings.active_low)
        )

    def wait_edge_events(self, timeout):
        time.sleep(0.005)
        return not self.events.empty()

    def read_edge_events(self):
        return [self.events.get()]

    def release(self):
        self.released = True


@pytest.fixture
def kernel(tmp_path, monkeypatch):
    requests = []

    class Chip:
        def __init__(self, path):
            self.label = (tmp_path / path).read_text()

        def __enter__(self):
            return self

        def __exit__(self, *_):
            pass

        def get_info(self):
            return self

        def line_offset_from_id(self, name):
            return {"tegra234-gpio": ["PH.07"], "tegra234-gpio-aon": ["PAA.00", "PAA.01"]}.get(
                self.label, []
            ).index(name)

    def request_lines(*arguments, **options):
        requests.append(Request(*arguments, **options))
        return requests[-1]

    monkeypatch.setattr(pins_gpiod, "DEVICES", tmp_path)
    monkeypatch.setattr(gpiod, "Chip", Chip)
    monkeypatch.setattr(gpiod, "request_lines", request_lines)
    for number in range(5):
        (tmp_path / f"gpiochip{number}").write_text(f"gpio-brcmstb@{number}")
    return requests


@pytest.mark.parametrize("number", [0, 4])
def test_the_header_is_found_by_label_whatever_its_number(kernel, tmp_path, number):
    (tmp_path / f"gpiochip{number}").write_text("pinctrl-rp1")
    pins = open_pins(PinSettings(), Clock())
    pins.output(OutputPin(17, active_low=True)).set(True)
    (request,) = kernel
    assert (request.path, request.offset) == (str(tmp_path / f"gpiochip{number}"), 17)
    assert request.settings.active_low
    assert request.settings.output_value == gpiod.line.Value.INACTIVE
    assert request.value == gpiod.line.Value.ACTIVE
    pins.close()
    assert (request.value, request.released) == (gpiod.line.Value.INACTIVE, True)


@pytest.mark.parametrize(("active_low", "bias"), [(True, "PULL_UP"), (False, "PULL_DOWN")])
def test_an_output_is_left_pulled_towards_off_also_after_its_resistor_is_tested(kernel, active_low, bias):
    pins = open_pins(PinSettings(chip="gpio-brcmstb@1"), Clock())
    assert pins.held_off(OutputPin(17, active_low)) is False
    settings = kernel[0].settings
    assert (settings.bias.name, settings.direction.name, settings.output_value.name) == (
        bias,
        "OUTPUT",
        "INACTIVE",
    )


def test_a_line_that_fails_leaves_no_other_on(kernel):
    pins = open_pins(PinSettings(chip="gpio-brcmstb@1"), Clock())
    for line in range(3):
        pins.output(OutputPin(line)).set(True)
    kernel[1].released = True
    with pytest.raises(AssertionError):
        pins.close()
    assert [request.value.name for request in kernel] == ["INACTIVE", "ACTIVE", "INACTIVE"]


def test_named_lines_are_found_on_both_chips_of_a_jetson(kernel, tmp_path):
    (tmp_path / "gpiochip0").write_text("tegra234-gpio")
    (tmp_path / "gpiochip1").write_text("tegra234-gpio-aon")
    pins = open_pins(PinSettings(), Clock())
    wired = [("lamp", OutputPin("PH.07")), ("feed", OutputPin("PAA.01")), ("sensor", InputPin(5, pull="up"))]
    ((result, text),) = check_resistors(pins, wired)
    assert (result, "sensor: this board ignores `pull`" in text) == ("warn", True)
    assert [(request.path[-1], request.offset) for request in kernel] == [("0", 0), ("1", 1)]
    with pytest.raises(InputError, match="gpioinfo"):
        pins.output(OutputPin("PZZ.00"))


def test_an_unknown_board_is_not_guessed_at(kernel):
    with pytest.raises(InputError, match=r"pins\.chip.*gpio-brcmstb@0"):
        open_pins(PinSettings(), Clock())


def test_edges_carry_the_kernels_time_and_reveal_lost_ones(kernel):
    pins, edges = open_pins(PinSettings(chip="gpio-brcmstb@1"), Clock()), queue.Queue()
    pins.input(InputPin(5, pull="up"), edges.put)
    kinds = gpiod.EdgeEvent.Type
    kernel[0].events.put(gpiod.EdgeEvent(kinds.RISING_EDGE.value, 2_500_000_000, 5, 1, 1))
    kernel[0].events.put(gpiod.EdgeEvent(kinds.FALLING_EDGE.value, 3_000_000_000, 5, 4, 4))
    assert [edges.get(timeout=10), edges.get(timeout=10)] == [(2.5, True, 0), (3.0, False, 2)]
    assert kernel[0].settings.bias == gpiod.line.Bias.PULL_UP
    pins.close()


class Board(types.ModuleType):
    """The RPi.GPIO API."""

    BCM, OUT, IN, PUD_OFF, PUD_DOWN, PUD_UP, BOTH = 11, 0, 1, 20, 21, 22, 33

    def __init__(self):
        super().__init__("RPi.GPIO")
        self.levels, self.callbacks, self.edges_work = {}, {}, True
        self.setwarnings = self.setmode = self.cleanup = lambda _: None
        self.output, self.input = self.levels.__setitem__, self.levels.__getitem__

    def setup(self, line, direction, initial=None, pull_up_down=None):
        self.levels[line] = initial if direction == self.OUT else int(pull_up_down == self.PUD_UP)

    def add_event_detect(self, line, edge, callback):
        if not self.edges_work:
            raise RuntimeError("Failed to add edge detection")
        self.callbacks[line] = callback


@pytest.fixture
def board(monkeypatch):
    monkeypatch.setitem(sys.modules, "RPi.GPIO", Board())
    return sys.modules["RPi.GPIO"]


def test_an_active_low_output_is_high_when_off(board):
    pins = open_pins(PinSettings(driver="rpi-gpio"), Clock())
    output = pins.output(OutputPin(17, active_low=True))
    assert board.levels[17] == 1
    output.set(True)
    assert board.levels[17] == 0
    assert pins.held_off(OutputPin(17, active_low=True)) is False
    assert board.levels[17] == 1
    output.set(True)
    pins.close()
    assert board.levels[17] == 1


@pytest.mark.parametrize("edges_work", [True, False])
def test_every_press_is_counted_also_when_edge_detection_fails(board, caplog, edges_work):
    board.edges_work = edges_work
    pins, edges = open_pins(PinSettings(driver="rpi-gpio"), Clock()), queue.Queue()
    pins.input(InputPin(27, active_low=True, pull="up"), edges.put)
    for level in [0, 1] * 10:
        board.levels[27] = level
        if edges_work:
            board.callbacks[27](27)
        assert edges.get(timeout=10)[1:] == (level == 0, 0)
    pins.close()
    assert edges.empty()
    assert ("Polling" in caplog.text) != edges_work


@pytest.mark.parametrize(
    ("failure", "remedy"),
    [
        ("FileNotFoundError(2, 'No such file or directory', '.lgd-nfy-3')", "start in a writable one"),
        ("RuntimeError('This module can only be run on a Raspberry Pi!')", "Use the driver gpiod"),
        ("ImportError('No module named lgpio')", "rpi-lgpio"),
    ],
)
def test_a_library_that_fails_on_import_is_explained(tmp_path, monkeypatch, failure, remedy):
    (tmp_path / "RPi").mkdir()
    (tmp_path / "RPi" / "GPIO.py").write_text(f"raise {failure}")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match=remedy):
        open_pins(PinSettings(driver="rpi-gpio"), Clock())
    del sys.modules["RPi"]
