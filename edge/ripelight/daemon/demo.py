"""The demo's devices: ordinary configurations with an [emulator] section and the shipped models."""

from pathlib import Path

from msgspec.structs import replace

from ripelight.daemon.config import Config, ProductSettings
from ripelight.emulator.settings import EmulatorSettings
from ripelight.hardware.lamp import LampSettings
from ripelight.hardware.pins import OutputPin
from ripelight.lots.lot import Limits, Specification
from ripelight.products.lanes import GradingSettings, LaneRule, Range
from ripelight.scan.bench.settings import BenchSettings
from ripelight.scan.points.settings import PointSettings
from ripelight.scan.settings import ScanSettings
from ripelight.telemetry.settings import MqttSettings

SHIPPED = Path(__file__).parents[1] / "shipped"
_LAMP = OutputPin(17)


def demo_config(profile: str, data_dir: Path, mqtt: MqttSettings | None, hands_free: bool) -> Config:
    """A visitor works the probe from the screen, unless it is `hands_free`."""
    if profile == "bench":
        cubes = BenchSettings(folder=data_dir / "cubes")
        return Config(
            name="demo-bench", data_dir=data_dir, models=[SHIPPED / "pear_brix.rlm"], cubes=cubes, mqtt=mqtt
        )
    sheet = data_dir / "laboratory.csv"
    probe = Config(
        name=f"demo-{profile}",
        data_dir=data_dir,
        models=[SHIPPED / "melon.rlm"],
        points=PointSettings(),
        lamp=LampSettings(_LAMP, warm_up_s=0.3, longest_on_s=30),
        mqtt=mqtt,
        emulator=EmulatorSettings(fruit="melon", every_s=1.0 if hands_free else None, laboratory=sheet),
    )
    if profile == "probe":
        return probe
    from ripelight.emulator.belt import POMELO_BELT, POMELO_GRADING

    return replace(
        probe,
        models=[SHIPPED / "pomelo.rlm", SHIPPED / "pomelo_brix.rlm"],
        points=None,
        belt=POMELO_BELT,
        grading=POMELO_GRADING,
        scan=ScanSettings(quantity="counts", integration_ms=10, white_minutes=2),  # a fading lamp soon shows
        lamp=LampSettings(_LAMP, warm_up_s=2, longest_on_s=7 * 86400),  # a real one takes ten minutes
        emulator=EmulatorSettings(fruit="pomelo", laboratory=sheet),
    )


def with_products(config: Config) -> Config:
    """A demo's models as its first product, and a second one as far as the shipped bundles allow."""
    first = ProductSettings(models=config.models or [])
    if config.belt:
        sweet = {"brix": Limits(low=10)}
        by_sugar = GradingSettings([LaneRule("premium", {"brix": Range(min=11)}), LaneRule("juice")])
        products = {
            "table pomelo": replace(
                first, specification=Specification({"granulation": Limits(classes=("none",)), **sweet})
            ),
            "juice pomelo": ProductSettings(
                models=[SHIPPED / "pomelo_brix.rlm"], grading=by_sugar, specification=Specification(sweet)
            ),
        }
    elif config.points:  # the second has an exposure of its own, and so asks for references
        scan = ScanSettings(integration_ms=15, boxcar=4)
        products = {"melon": first, "calibration set": ProductSettings(models=[], scan=scan)}
    else:
        products = {"pear": first, "calibration set": ProductSettings(models=[])}
    return replace(config, models=None, products=products)
