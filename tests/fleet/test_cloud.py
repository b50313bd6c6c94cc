"""The rules of cloud brokers, each on Mosquitto or on a stand-in before it. No service is ever contacted."""

import json
import re
import socket
import ssl
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

import jinja2
import msgspec
import pytest
from msgspec.structs import replace

from ripelight.telemetry.connection import BrokerError, Connection, tls_context
from ripelight.telemetry.pace import Pace
from ripelight.telemetry.settings import MqttSettings
from ripelight_tools.fleet.collector import Collector
from ripelight_tools.fleet.database import opened
from tests.fleet.test_deploy import SHIPPED, Site
from tests.support.certificates import Authority, secure
from tests.support.cloud import Cloud
from tests.support.records import fill, fruit, linked, reading
from tests.support.waiting import until


def large(site, name, size=400_000, **changes):
    path = site.bundle(name, **changes)
    path.write_bytes(bytes(size) + path.read_bytes())
    return path


@pytest.fixture
def deploy(cli, monkeypatch):
    monkeypatch.setattr("ripelight_tools.fleet.deploy._LIST_S", 1.0)

    def run(site, bundle, *options, status=0):
        common = ["--sign-with", site.folder / "key", "--broker", site.settings.broker]
        return cli("deploy", bundle, *common, *options, status=status).stdout

    return run


def test_where_a_wildcard_gets_no_retained_message(tmp_path, broker, deploy, cli):
    with Cloud(broker, exact_only=True) as cloud:
        site = Site(tmp_path, cloud.url)
        with site.device(status_s=0.2):
            assert "dev: runs v2" in deploy(site, large(site, "v2", 3_500_000), "--device=dev")
            assert re.search("dev +online", cli("fleet", "--broker", cloud.url, "--listen=1.5").stdout)
            said = deploy(site, site.bundle("v3"), "--group=shed", "--listen=1.5", status=3)
            assert "dev: runs v3" in said
            assert "--db" in said
        assert "offline" in deploy(site, large(site, "v4"), "--device=dev", status=3)
        deploy(site, site.bundle("firm", target="硬度 N/cm2"), "--device=dev", status=3)
        with site.device() as device:
            until(lambda: device.running() == ["v4", "firm"])
        assert cloud.most_subscriptions < 20


def test_a_collectors_database_names_a_groups_members(tmp_path, broker, deploy):
    with Cloud(broker, exact_only=True) as cloud:
        site = Site(tmp_path, cloud.url)
        collector = Collector(site.settings, db := str(tmp_path / "fleet.db"), shared=True, round_s=0.05)
        (thread := threading.Thread(target=collector.run)).start()
        try:
            assert collector.listening.wait(60)
            with site.device() as device:
                device.store.add(fruit(), wait=True)
                assert device.publisher.drain(60)
                until(lambda: devices_in(db))
                assert "dev: runs v2" in deploy(site, site.bundle("v2"), "--group=shed", "--db", db)
        finally:
            collector.stopping.set()
            thread.join()
        assert all(cloud.client_ids)


def devices_in(db):
    with opened(db) as collected:
        return collected.rows("SELECT count(*) FROM devices")[0][0]


@pytest.mark.parametrize("protocol", ["5", "3.1.1"])
def test_where_nothing_is_retained(tmp_path, idle_broker, deploy, protocol):
    idle_broker.configuration += "\nretain_available false"
    idle_broker.start()
    site = Site(tmp_path, idle_broker.url)
    told = {"protocol": protocol, "retain": protocol == "5"}
    with site.device(status_s=0.2, **told) as device:
        device.store.add(fruit(), wait=True)
        assert device.publisher.drain(60)
        options = [f"--{name}={value}" for name, value in told.items()]
        assert "dev: runs v2" in deploy(site, large(site, "v2"), "--device=dev", *options)
        assert not device.alarms()


def test_the_old_protocol_is_told_of_the_setting(idle_broker):
    idle_broker.configuration += "\nretain_available false"
    idle_broker.start()
    with pytest.raises(BrokerError, match="retain = false"):
        Connection(MqttSettings(broker=idle_broker.url, protocol="3.1.1"), "dev", will=("a", b"b"))


def test_a_bundle_passes_a_cap_on_retained_messages_and_on_the_rate(tmp_path, broker, deploy):
    with Cloud(broker, largest_retained=64_000, per_s=5) as cloud:
        site = Site(tmp_path, cloud.url)
        with site.device():
            assert "dev: runs v2" in deploy(site, large(site, "v2", 700_000), "--device=dev")


def test_a_quota_slows_delivery_without_an_alarm(tmp_path, broker):
    with Cloud(broker, per_s=100) as cloud:
        with linked(fill(tmp_path / "d", [fruit()] * 350), MqttSettings(broker=cloud.url)) as device:
            assert device.publisher.drain(8)  # a pause for an access fault is longer
            assert not device.alarms()
        assert 0 < cloud.refused < 350


def test_a_quota_that_is_used_up_is_named(tmp_path, broker, monkeypatch):
    monkeypatch.setattr("ripelight.telemetry.delivery.RETRY_S", 0.2)
    monkeypatch.setattr("ripelight.telemetry.connection._QUOTA_S", 0)
    with (
        Cloud(broker, per_s=0) as cloud,
        linked(fill(tmp_path, [fruit()]), MqttSettings(broker=cloud.url)) as dev,
    ):
        until(lambda: "broker_quota" in dev.alarms())
        assert set(dev.alarms()) == {"broker_quota", "status_quota"}
        cloud.per_s = None
        assert dev.publisher.drain(60)
        until(lambda: not dev.alarms())


def test_a_stated_rate_is_kept():
    pace, sent = Pace(90), []
    for now in (step / 50 for step in range(500)):
        while now >= pace.send_at:
            pace.sent(now)
            sent.append(now)
    assert 890 <= len(sent) <= 910
    assert max(sum(start <= time < start + 1 for time in sent) for start in range(9)) <= 100


def test_alpn_is_offered(tmp_path):
    Authority(tmp_path).issue("broker")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "broker.crt", tmp_path / "broker.key")
    context.set_alpn_protocols(["x-amzn-mqtt-ca"])

    def serve():
        with context.wrap_socket(server.accept()[0], server_side=True) as client:
            client.recv(999)
            if client.selected_alpn_protocol():
                client.sendall(b"\x20\x03\x00\x00\x00")
                with suppress(OSError):
                    client.recv(999)

    with socket.create_server(("127.0.0.1", 0)) as server:
        settings = MqttSettings(
            broker=f"mqtts://127.0.0.1:{server.getsockname()[1]}", ca_file=tmp_path / "ca.crt"
        )
        threading.Thread(target=lambda: (serve(), serve()), daemon=True).start()
        with pytest.raises(BrokerError, match="hung up"):
            Connection(settings)
        with Connection(replace(settings, alpn="x-amzn-mqtt-ca")) as link:
            assert link.retains


def test_a_plain_authority_is_trusted_under_the_defaults_of_python_3_13(tmp_path, idle_broker, monkeypatch):
    def strict(usual=ssl.create_default_context, **options):
        context = usual(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    leaf = "-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1"
    for name, more in (("ca", ""), ("broker", leaf)):
        line = f"{new} {more} -subj /CN={name} -keyout {name}.key -out {name}.crt"
        subprocess.run(line.split(), cwd=tmp_path, check=True, capture_output=True)
    idle_broker.configuration += f"\ncertfile {tmp_path}/broker.crt\nkeyfile {tmp_path}/broker.key"
    idle_broker.start()
    settings = MqttSettings(broker=idle_broker.url.replace("mqtt", "mqtts"), ca_file=tmp_path / "ca.crt")
    monkeypatch.setattr(ssl, "create_default_context", strict)
    with Connection(settings) as link:
        assert link.deliver("a", b"") is None
    assert tls_context(replace(settings, ca_file=None)).verify_flags & ssl.VERIFY_X509_STRICT
    monkeypatch.setattr("ripelight.telemetry.connection.tls_context", lambda s: strict(cafile=s.ca_file))
    with pytest.raises(BrokerError, match="unfit"):
        Connection(settings)


def test_the_worked_configurations_are_valid():
    page = (Path(__file__).parents[2] / "docs" / "cloud.md").read_text("utf-8")
    examples = re.findall(r"```toml\n\[mqtt\]\n(.*?)```", page, re.S)
    assert len(examples) == 2
    for example in examples:
        assert msgspec.toml.decode(example, type=MqttSettings, dec_hook=lambda kind, value: kind(value)).tls


def test_home_assistant_under_the_documented_rules(tmp_path, idle_broker):
    login, heard = secure(idle_broker), {}

    def shown():
        home.poll(0.05)
        heard.update({message.topic: json.loads(message.payload) for message in home.take()})
        configs = [config for topic, config in heard.items() if topic.endswith("/config")]
        return {
            config["name"]: tuple(
                jinja2.Template(config[template]).render(value_json=heard.get(config[source], {}))
                for template, source in [
                    ("value_template", "state_topic"),
                    ("availability_template", "availability_topic"),
                ]
            )
            for config in configs
        }

    with Connection(login("_homeassistant")) as home:
        for topic in ("homeassistant/sensor/#", "ripelight/+/latest", "ripelight/+/status"):
            home.confirm(home.subscribe(topic), topic)
        with linked(fill(tmp_path / "off", [fruit()]), login("off"), "off", [SHIPPED]) as device:
            assert device.publisher.drain(60)
        with linked(tmp_path / "d", login("dev", home_assistant=True), models=[SHIPPED]) as device:
            target = device.updater.models[""][0].bundle.target
            device.store.add(fruit(readings=[reading(12.5, target=target)]), wait=True)
            until(lambda: shown().get(f"{target} (simulated)") == ("12.5", "online"))
            device.store.add(fruit(readings=[reading(3.0, target=target, status="uncertain")]), wait=True)
            until(lambda: shown()[f"{target} (simulated)"] == ("None", "online"))
            assert all("/dev/" in topic for topic in heard if not topic.endswith("/status"))
            heard.clear()
            assert home.deliver("homeassistant/status", b"online") is None
            until(lambda: shown().get("Alarms") == ("none", "online"))
        until(lambda: shown()["Alarms"][1] == "offline")
