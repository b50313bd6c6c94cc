import pytest
from msgspec.structs import replace

from ripelight.store import checks
from ripelight.store.records import Check
from ripelight.telemetry.settings import MqttSettings
from tests.support.broker import Subscriber, broker, idle_broker  # noqa: F401
from tests.support.records import fruit, reading
from tests.support.screen import Client, running
from tests.support.waiting import until


def alarms(daemon):
    daemon.store.flush()
    return [alarm.code for alarm in daemon.alarms.active()]


def check(client):
    client.do("check")
    client.press("check_sample", times=4)


def points(daemon, subject):
    daemon.store.flush()
    return next((len(chart.values) for chart in daemon.drift.charts if chart.subject == subject), 0)


def test_a_drifting_check_sample_alarms_over_mqtt_until_a_new_chart_is_started(tmp_path, broker):  # noqa: F811
    with (
        Subscriber(broker) as subscriber,
        running("probe", tmp_path, mqtt=MqttSettings(broker=broker.url, status_s=0.1)) as daemon,
    ):
        client = Client(daemon.screen.url)
        client.take_references()
        until(lambda: points(daemon, "white"))
        for _ in range(6):
            check(client)
        client.do("check")
        client.press("check_sample")
        client.do("discard")  # half a check is none
        until(lambda: not client.get("state")["checking"])
        assert (points(daemon, "sample"), alarms(daemon), daemon.store.health().fruit) == (6, [], 0)
        client.do("cause", fault="lamp_fading")
        check(client)
        assert alarms(daemon) == ["sample_drift"]
        until(lambda: "sample_drift" in str(subscriber.payloads("status")))
    with running("probe", tmp_path) as daemon:
        until(lambda: alarms(daemon) == ["sample_drift"])
        Client(daemon.screen.url).do("restartchart", subject="sample")
        assert (alarms(daemon), points(daemon, "sample"), points(daemon, "white")) == ([], 0, 1)


def test_a_white_that_faded_between_two_runs_is_noticed(tmp_path):
    def take_white(daemon):
        before, client = points(daemon, "white"), Client(daemon.screen.url)
        client.do("reference")
        until(lambda: client.get("state")["prompt"]["code"] == "take_dark")
        client.take_references()
        until(lambda: points(daemon, "white") > before)

    with running("probe", tmp_path) as daemon:
        for _ in range(5):
            take_white(daemon)
        assert alarms(daemon) == []
    with running("probe", tmp_path) as daemon:
        until(lambda: points(daemon, "white") == 5)
        daemon.world.rig.cause("lamp_fading")
        take_white(daemon)
        assert alarms(daemon) == ["lamp_fading", "white_drift"]
        assert daemon.alarms.active()[1].values == {"percent": -14}
        daemon.drift.restart("white")
        assert alarms(daemon) == []


def test_many_uncertain_readings_alarm_also_after_a_restart(tmp_path):
    def add(daemon, status, count):
        one = replace(reading("x"), bundle=daemon.device.grader.models[0].digest, status=status)
        for _ in range(count):
            daemon.store.add(fruit(readings=[one]))

    with running("probe", tmp_path) as daemon:
        until(lambda: daemon.drift.doubts)
        add(daemon, "ok", 60)
        add(daemon, "refused", 10)
        assert alarms(daemon) == []
        add(daemon, "uncertain", 40)
        assert alarms(daemon) == ["doubt_drift"]
    with running("probe", tmp_path) as daemon:
        until(lambda: alarms(daemon) == ["doubt_drift"])
        add(daemon, "ok", 100)
        assert alarms(daemon) == []


@pytest.mark.parametrize("first", [10.0, 300.0])
def test_a_bad_first_point_does_not_set_the_tolerance(tmp_path, first):
    with running("probe", tmp_path) as daemon:
        client = Client(daemon.screen.url)
        client.take_references()
        until(lambda: points(daemon, "white"))
        [(series,)] = daemon.store.call(
            lambda db: db.execute("SELECT series FROM checks WHERE series LIKE 'white/%'").fetchall()
        )
        for time, value in enumerate([first, 100.0, 100.1, 99.9, 100.0, 100.1]):
            details = {"name": "white level", "unit": "counts/ms", "tolerance": value / 20}
            point = Check(series=series.replace("/0/", "/1/"), value=value, time=time, details=details)
            daemon.store.call(lambda db, point=point: checks.add(db, point))
        daemon.drift.restart("white")
        assert daemon.drift.charts[-1].limits == pytest.approx((100, 5), abs=0.1)
