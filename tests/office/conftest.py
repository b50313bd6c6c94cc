import shutil
from contextlib import ExitStack, closing
from datetime import date

import pytest

from ripelight.screen.settings import ScreenSettings
from ripelight_tools.office.demo.season import write_season
from ripelight_tools.office.source import open_source
from ripelight_tools.office.web.server import Office
from tests.fleet.conftest import collecting, location, postgres_server, postgres_url  # noqa: F401
from tests.support.broker import broker, idle_broker  # noqa: F401
from tests.support.office import Visitor


@pytest.fixture(scope="session")
def simulated_season(tmp_path_factory):
    folder = tmp_path_factory.mktemp("season")
    write_season(str(folder / "fleet.db"), folder / "fleet.geojson", date(2026, 10, 16))
    return folder


@pytest.fixture
def season(simulated_season, tmp_path):
    """A copy of the demo's database, with its outlines beside it."""
    return shutil.copytree(simulated_season, tmp_path / "season") / "fleet.db"


@pytest.fixture
def office(tmp_path, monkeypatch):
    """Starts an office over a source, on any free port."""
    monkeypatch.setattr("ripelight_tools.office.web.server.USUAL_PORT", 0)
    with ExitStack() as running:

        def start(place, settings=None, tiles=None):
            source = running.enter_context(open_source(str(place), tmp_path / "home"))
            server = Office(source, settings or ScreenSettings(), tmp_path / "home", tiles)
            return Visitor(running.enter_context(closing(server)).links[0])

        yield start
