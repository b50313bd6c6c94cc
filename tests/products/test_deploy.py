"""Deploying to one product of several."""

import pytest
from msgspec.structs import replace

from ripelight.alarms import Alarms
from ripelight.daemon.config import ProductSettings
from ripelight.daemon.demo import SHIPPED, demo_config
from ripelight.errors import InputError
from ripelight.products.deployment import ModelUpdater
from ripelight.scan.commands import StartLot
from ripelight.telemetry.settings import MqttSettings
from ripelight_tools.fleet.deploy import prepare
from ripelight_tools.fleet.signing import create_key, load_key, public_text
from tests.support.broker import broker, idle_broker  # noqa: F401
from tests.support.daemon import Probe, successor
from tests.support.screen import running
from tests.support.waiting import until

MELON = SHIPPED / "melon.rlm"


def digests(updater):
    return {name: models[0].digest for name, models in updater.models.items()}


def deploy(updater, path, counter=1, product=""):
    order, chunks = prepare(path, "dev", counter, withdraw=False, product=product)
    updater.offer(order, b"".join(chunks))

    def outcome():
        updater.apply(lambda *_: None)
        done = (each for each in updater.deployments.values() if each.state in ("running", "refused"))
        return next((each for each in done if each.counter == counter), None)

    return until(outcome)


def test_a_deployment_reaches_only_the_product_that_it_names(tmp_path, broker, cli, monkeypatch):  # noqa: F811
    create_key(key := tmp_path / "key")
    mqtt = MqttSettings(broker=broker.url, deploy_keys=[public_text(load_key(key))])
    products = dict.fromkeys(["a", "芒果 b"], ProductSettings(models=[MELON]))
    new = successor("melon", path := tmp_path / "new.rlm")

    def command(*options, status=0):
        common = ["--device", "demo-probe", "--sign-with", key, "--broker", broker.url]
        result = cli("deploy", path, *common, *options, status=status)
        return result.stdout + result.stderr

    config = replace(demo_config("probe", tmp_path / "data", mqtt, False), models=None, products=products)
    monkeypatch.setattr("tests.support.screen.demo_config", lambda *_, **__: config)
    with running("probe", config.data_dir) as daemon:
        old = digests(daemon.updater)["a"]
        until(lambda: daemon.publisher.health().connected)
        assert "choose one with --product: a, 芒果 b" in command(status=2)
        assert "there is no product 'c'" in command("--product", "c", status=2)
        assert f"({new}) for 芒果 b" in command("--product", "芒果 b")
        assert (digests(daemon.updater), daemon.device.grader.models[0].digest) == (
            {"a": old, "芒果 b": new},
            old,
        )
        daemon.device.send(StartLot(product="芒果 b"))
        until(lambda: daemon.device.grader.models[0].digest == new)
        assert f"({old}) for 芒果 b" in command("--product", "芒果 b", "--rollback")


def test_a_deployment_follows_its_product_to_a_name_and_an_unaddressed_one_is_refused(tmp_path):
    new = successor("melon", path := tmp_path / "new.rlm")
    other = successor("melon", second := tmp_path / "other.rlm", integration_ms=3.0)
    with ModelUpdater(tmp_path, {"": [MELON]}, Alarms()) as updater:
        assert deploy(updater, path).state == "running"
    with ModelUpdater(tmp_path, {"first": [second], "melon": [MELON]}, Alarms()) as updater:
        assert digests(updater) == {"first": other, "melon": new}
        assert not updater.is_new(prepare(path, "dev", 1, withdraw=False)[0])  # the broker repeats it
        assert "--product" in deploy(updater, path, 2).reason
        assert digests(updater) == {"first": other, "melon": new}


@pytest.mark.parametrize("flaw", ["damaged", "unfit"])
def test_a_deployed_bundle_that_stops_the_start_names_the_file_to_remove(tmp_path, flaw):
    changes = {"input": "images"} if flaw == "unfit" else {}
    new = successor("melon", path := tmp_path / "new.rlm", **changes)
    with ModelUpdater(tmp_path, {"": [MELON]}, Alarms()) as updater:
        deploy(updater, path)
    file = tmp_path / "models" / f"{new}.rlm"
    if flaw == "damaged":
        file.write_bytes(b"PK")
    with pytest.raises(InputError, match=r"(?i)remove") as raised:
        Probe(tmp_path)
    assert str(file) in str(raised.value)
    file.unlink()
    with Probe(tmp_path) as probe:
        assert probe.prompt == "take_dark"
