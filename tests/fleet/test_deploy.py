import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import msgspec
import pytest

from ripelight.clock import VirtualClock
from ripelight.daemon.demo import demo_config
from ripelight.daemon.wiring import Daemon
from ripelight.daemon.world import World
from ripelight.errors import InputError
from ripelight.model.bundle import pack
from ripelight.model.runtime import Model
from ripelight.model.target_names import target_key
from ripelight.telemetry.connection import Connection
from ripelight.telemetry.orders import OrderMessage, order_topic
from ripelight.telemetry.settings import MqttSettings
from ripelight_tools.fleet import deploy
from ripelight_tools.fleet.signing import create_key, load_key, public_text, sign
from tests.support.certificates import secure
from tests.support.daemon import Probe, successor
from tests.support.records import linked
from tests.support.waiting import until

SHIPPED = Path(__file__).parents[2] / "models" / "pear_brix.rlm"


class Site:
    """An engineer with a key and some bundles, and a device whose configured model is v1."""

    def __init__(self, folder, url):
        self.folder, self.refusal = folder, None
        create_key(folder / "key")
        self.key = load_key(folder / "key")
        self.target = Model.load(SHIPPED).bundle.target
        self.settings = MqttSettings(broker=url, groups=["shed"], deploy_keys=[public_text(self.key)])
        self.configured = self.bundle("v1").rename(folder / "configured.rlm")

    def bundle(self, name, **changes):
        path = self.folder / f"{name}.rlm"
        path.write_bytes(pack(msgspec.structs.replace(Model.load(SHIPPED).bundle, name=name, **changes)))
        return path

    @contextmanager
    def device(self, **changes):
        def swap(*_):
            if self.refusal:
                raise InputError(self.refusal)

        def scan_loop():
            while not stop.wait(0.005):
                device.updater.apply(swap)

        stop, settings = threading.Event(), msgspec.structs.replace(self.settings, **changes)
        with linked(self.folder / "data", settings, models=[self.configured]) as device:
            device.running = lambda: [model.bundle.name for model in device.updater.models[""]]
            device.state = lambda: (
                (d := device.updater.deployments.get(target_key(self.target))) and (d.counter, d.state)
            )
            (thread := threading.Thread(target=scan_loop)).start()
            try:
                until(lambda: device.publisher.health().connected)
                yield device
            finally:
                stop.set()
                thread.join()

    def order(self, name, counter, to="dev"):
        return deploy.prepare(self.bundle(name), to, counter, withdraw=False, size=2000)

    def publish(self, payload, chunk=""):
        with Connection(self.settings) as link:
            link.confirm(
                link.publish(order_topic("ripelight", "dev", self.target) + chunk, payload, retain=True), "it"
            )

    def send(self, order, chunks):
        with Connection(self.settings) as link:
            deploy.send(link, "ripelight", order, chunks, self.key)


@pytest.fixture
def site(tmp_path, broker):
    return Site(tmp_path, broker.url)


@pytest.fixture
def command(site, cli):
    def run(bundle, *options, status=0):
        common = ["--sign-with", site.folder / "key", "--broker", site.settings.broker]
        result = cli("deploy", bundle, *common, *options, status=status)
        return result.stdout + result.stderr

    return run


def test_deploy_restart_and_roll_back(site, command):
    with site.device() as device:
        assert "dev: runs v2" in command(site.bundle("v2"), "--device", "dev")
    assert "offline" in command(site.bundle("v3"), "--group", "shed", status=3)
    with site.device() as device:
        until(lambda: device.running() == ["v3"] and device.state()[1] == "running")
    with site.device(deploy_keys=[]) as device:
        assert device.running() == ["v3"]
    with site.device() as device:
        assert "dev: runs v2" in command(site.bundle("v3"), "--group", "shed", "--rollback")
        assert "dev: runs v1" in command(site.bundle("v2"), "--device", "dev", "--rollback")
        assert "no earlier model" in command(site.configured, "--device", "dev", "--rollback", status=1)
    assert not list((site.folder / "data" / "models").glob("*.rlm"))


def test_a_device_that_missed_a_withdrawn_bundle_keeps_its_model(site, command):
    with site.device():
        command(site.bundle("v2"), "--device", "dev")
    for more in ([], ["--rollback"]):
        command(site.bundle("v3"), "--device", "dev", *more, status=3)
    with site.device() as device:
        until(lambda: device.state()[1] == "withdrawn")
        assert device.running() == ["v2"]


def test_without_a_key_in_its_configuration_nothing_changes_a_device(site, command):
    with site.device(deploy_keys=[]) as device:
        assert "no mqtt.deploy_keys" in command(site.bundle("v2"), "--device", "dev", status=1)
        assert (device.running(), device.state()) == (["v1"], None)


@pytest.mark.parametrize("flaw", ["unsigned", "tampered", "other key", "other device"])
def test_a_forged_order_never_runs(site, flaw):
    order, chunks = site.order("v2", 5)
    for number, chunk in enumerate(chunks):
        site.publish(chunk, f"/{number}")
    create_key(site.folder / "other")
    genuine = msgspec.json.decode(sign(order, site.key), type=OrderMessage)
    forged = {
        "unsigned": msgspec.json.encode(order),
        "tampered": msgspec.json.encode(
            OrderMessage(genuine.order.replace(b":5,", b":6,"), genuine.signature)
        ),
        "other key": sign(order, load_key(site.folder / "other")),
        "other device": sign(site.order("v2", 5, "neighbour")[0], site.key),
    }
    site.publish(forged[flaw])
    with site.device() as device:
        until(lambda: "order_refused" in device.alarms())
        assert (device.running(), device.state()) == (["v1"], None)


def test_a_half_sent_or_altered_bundle_waits_for_its_true_chunks(site):
    order, chunks = site.order("v2", 5)
    site.send(order, [chunks[0][::-1], *chunks[1:-1]])
    with site.device() as device:
        downloads = device.publisher._receiver._downloads
        until(lambda: any(len(d.chunks) == len(chunks) - 2 for d in list(downloads.values())))
        assert (device.running(), device.state()) == (["v1"], (5, "receiving"))
        site.publish(chunks[0], "/0")
        site.publish(chunks[-1], f"/{len(chunks) - 1}")
        until(lambda: device.running() == ["v2"])


def test_a_replayed_order_never_runs_even_after_a_restart(site, command):
    with site.device():
        command(site.bundle("v3"), "--device", "dev", "--counter", 6)
    site.send(*site.order("v2", 5))
    with site.device() as device:
        assert "--counter 7" in command(site.bundle("v2"), "--device", "dev", "--counter", 5, status=1)
        assert (device.running(), device.state()) == (["v3"], (6, "running"))


def test_a_signed_bundle_that_does_not_suit_is_refused_with_its_reason(site, command):
    site.configured.write_bytes(site.bundle("v1", unit="%").read_bytes())
    with site.device() as device:
        assert "is in g/L" in command(site.bundle("v2", unit="g/L"), "--device", "dev", status=1)
        site.refusal = "it needs another exposure"
        assert site.refusal in command(site.bundle("v2", unit="%"), "--device", "dev", status=1)

        checks = Model.load(SHIPPED).bundle.checks
        wrong = site.bundle(
            "v3", checks=msgspec.structs.replace(checks, scores=checks.scores + 9)
        ).read_bytes()
        order = msgspec.structs.replace(site.order("v3", 2**52)[0], chunks=[deploy.chunk_digest(wrong)])
        site.send(order, [wrong])
        until(lambda: device.state() == (2**52, "refused"))
        assert "its own test inputs" in device.alarms()["model_refused"]
        assert device.running() == ["v1"]


def test_a_model_without_skill_or_an_unknown_addressee_sends_nothing(site, command):
    validation = msgspec.structs.replace(Model.load(SHIPPED).bundle.validation, skilled=False)
    guess = site.bundle("guess", validation=validation)
    with site.device() as device:
        assert "no better than guessing" in command(guess, "--device", "dev", status=2)
        assert "did you mean 'dev'" in command(site.bundle("v2"), "--device", "Dev", status=2)
        assert "no group 'dev'" in command(site.bundle("v2"), "--group", "dev", status=2)
        assert device.state() is None
        assert "runs v1" in command(guess, "--device", "dev", "--rollback")


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        *(
            ("brix", other, True)
            for other in ("BRIX ", "°Brix", "ºBrix", "Ｂｒｉｘ", "Brix (%)", "brix [°Bx]")
        ),
        ("dry_matter", "Dry Matter (g/kg)", True),
        ("sugar (top)", "sugar (bottom)", False),
        ("糖度", "硬度", False),
    ],
)
def test_spellings_of_a_target(one, other, same):
    assert (target_key(one) == target_key(other)) == same


def test_another_spelling_replaces_the_model_and_keeps_its_rules(site, command):
    def running():
        return [(model.bundle.name, model.bundle.target) for model in device.updater.models[""]]

    with site.device() as device:
        command(site.bundle("v2", target=site.target.upper()), "--device", "dev")
        command(third := site.bundle("v3", target=f"°{site.target.title()}"), "--device", "dev")
        assert running() == [("v3", site.target)]
    with site.device() as device:  # the broker repeats both orders
        assert running() == [("v3", site.target)]
        command(third, "--device", "dev", "--rollback")
        assert running() == [("v2", site.target)]


def test_a_new_target_adds_a_model(site, command):
    with site.device() as device:
        command(site.bundle("firm", target="硬度 N/cm2"), "--device", "dev")
        assert device.running() == ["v1", "firm"]


def test_a_changed_file_takes_the_same_path_and_overrules_a_deployment(site, command):
    with site.device() as device:
        command(site.bundle("v2"), "--device", "dev")
        site.configured.write_bytes((whole := site.bundle("local").read_bytes())[:1000])
        until(lambda: "model_refused" in device.alarms())
        assert device.running() == ["v2"]
        site.configured.write_bytes(whole)
        until(lambda: device.running() == ["local"] and not device.alarms())
    with site.device() as device:
        assert device.running() == ["local"]


def test_a_large_bundle_passes_the_documented_broker(tmp_path, idle_broker, cli):
    login = secure(idle_broker)
    site = Site(tmp_path, idle_broker.url)
    site.settings = login("dev", groups=["shed"], deploy_keys=site.settings.deploy_keys)
    (large := tmp_path / "large.rlm").write_bytes(bytes(400_000) + site.bundle("v2").read_bytes())
    engineer = login("_engineer")
    files = [f"--{kind}-file={getattr(engineer, f'{kind}_file')}" for kind in ("ca", "cert", "key")]
    with site.device() as device:
        cli(
            "deploy",
            large,
            "--group=shed",
            "--sign-with",
            tmp_path / "key",
            "--broker",
            engineer.broker,
            *files,
        )
        assert device.running() == ["v2"]


def test_checking_a_signature_leaves_no_library_in_memory(site):
    script = (
        "import sys; from ripelight.telemetry.orders import verify; "
        "verify(sys.stdin.buffer.read(), sys.argv[1:]); assert 'cryptography' not in sys.modules"
    )
    signed = sign(site.order("v2", 5)[0], site.key)
    subprocess.run([sys.executable, "-c", script, *site.settings.deploy_keys], input=signed, check=True)


def test_keygen_never_replaces_a_key(tmp_path, cli):
    line = cli("keygen", key := tmp_path / "k").stdout
    assert line == cli("keygen", key).stdout == f'deploy_keys = ["{public_text(load_key(key))}"]\n'
    assert key.stat().st_mode & 0o077 == 0
    key.write_text("notes")
    assert "not an unencrypted" in cli("keygen", key, status=2).stderr


def test_a_deployment_in_mid_shift_drops_no_fruit(site):
    config, clock = (
        demo_config("station", site.folder / "belt", site.settings, hands_free=True),
        VirtualClock(),
    )
    sugar = msgspec.structs.replace(Model.load(config.models[1]).bundle, name="new")
    (path := site.folder / "new.rlm").write_bytes(pack(sugar))
    stored = []
    with Daemon(config, clock, World(config, clock, count=20)) as daemon:
        daemon.store.listeners.append(stored.extend)
        daemon.loop.run(lambda: daemon.device.status.fruit >= 5)
        site.send(*deploy.prepare(path, "_groups/shed", 1, withdraw=False))
        until(lambda: daemon.updater._staged)
        daemon.loop.run(lambda: daemon.device.status.fruit >= 20)
    sugars = [reading for reading in stored if reading.target == sugar.target]
    assert (len(sugars), sugars[0].model, sugars[-1].model) == (20, "pomelo_brix", "new")
    assert all(reading.value is not None for reading in sugars)


def test_a_probe_refuses_a_deployed_bundle_that_needs_colour(site):
    successor("melon", path := site.folder / "colour.rlm", input="spectrum+colour")
    with Probe(site.folder / "probe", mqtt=site.settings) as probe:
        models = probe.updater.models[""]
        site.send(*deploy.prepare(path, "_groups/shed", 1, withdraw=False))
        until(lambda: probe.do() or any(each.reason for each in probe.updater.deployments.values()))
        (deployment,) = probe.updater.deployments.values()
        assert (deployment.state, "needs colour" in deployment.reason) == ("refused", True)
        assert probe.device.grader.models == models
