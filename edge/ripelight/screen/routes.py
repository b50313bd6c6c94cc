"""The screen's addresses."""

from functools import partial
from pathlib import Path

from ripelight.screen import live
from ripelight.screen.actions import Controls, act
from ripelight.screen.download import download
from ripelight.screen.stored import Stored
from ripelight.screen.web import File, Site, body, query

STATIC = Path(__file__).with_name("static")
_KINDS = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".json": "application/json",
    ".svg": "image/svg+xml",
}


def add_routes(site: Site, controls: Controls, stored: Stored) -> None:
    for name, path in ({path.name: path for path in STATIC.iterdir()} | {"": STATIC / "index.html"}).items():
        site.get(f"/{name}", public=True)(partial(_static, path))  # these hold nothing of the device

    @site.get("/api/state")
    def state() -> object:
        return {**live.state(controls.snapshot()), "demo": controls.demo and controls.demo.state()}

    @site.get("/api/records")
    def records() -> object:
        return {**stored.records(query("lot")), "charts": controls.drift.charts}

    @site.get("/api/<table:re:readings|spectra>.csv")
    def export(table: str) -> File:
        return download(controls.store.folder, controls.snapshot(), query("lot"), table == "spectra")

    @site.post("/api/do")
    def do() -> object:
        act(controls, body())
        return {}


def _static(path: Path) -> File:
    return File(path.read_bytes(), _KINDS[path.suffix])
