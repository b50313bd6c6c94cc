"""The screen's addresses."""

from functools import partial
from pathlib import Path

from ripelight.errors import InputError
from ripelight.lots.lot import Lot
from ripelight.lots.receipt import receipt
from ripelight.lots.rejected import Rejected
from ripelight.lots.wording import Language
from ripelight.notices import Code
from ripelight.screen import views
from ripelight.screen.actions import Controls, act
from ripelight.screen.download import download
from ripelight.screen.stored import Stored
from ripelight.screen.web import File, Site, body, query
from ripelight.store import fruit, lots
from ripelight.store.sqlite import Database

STATIC = Path(__file__).with_name("static")
_KINDS = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".json": "application/json",
    ".svg": "image/svg+xml",
}
_NUMBER = "<number:re:[0-9]{1,15}>"
_LATEST_FRUIT = 3


def add_routes(site: Site, controls: Controls, stored: Stored) -> None:
    files = {path.relative_to(STATIC).as_posix(): path for path in STATIC.rglob("*.*")}
    for name, path in (files | {"": STATIC / "index.html"}).items():
        site.get(f"/{name}", public=True)(partial(_static, path))  # these hold nothing of the device
    site.get("/en.json", public=True)(lambda: {code.name: code.value for code in Code})
    _add_device(site, controls)
    _add_lots(site, controls, stored)
    _add_fruit(site, controls, stored)


def _add_device(site: Site, controls: Controls) -> None:
    @site.get("/api/state")
    def state() -> object:
        now, demo = controls.snapshot(), controls.demo
        return {
            **vars(now),
            "spectrum": now.spectrum and views.thin(now.spectrum),
            "demo": demo and demo.state(),
        }

    @site.get("/api/charts")
    def charts() -> object:
        return controls.drift.charts

    @site.post("/api/do")
    def do() -> object:
        act(controls, body())
        return {}


def _add_lots(site: Site, controls: Controls, stored: Stored) -> None:
    def report(db: Database, lot: Lot) -> object:
        return views.lot_report(db, lot, stored.summary(db, lot), controls.snapshot(), _language())

    @site.get("/api/work")
    def work() -> object:
        with stored.reading() as db:
            lot = lots.current(db)
            return {"report": lot and report(db, lot), "latest": fruit.search(db, limit=_LATEST_FRUIT)}

    @site.get("/api/lots")
    def lot_list() -> object:
        with stored.reading() as db:
            return views.lot_list(db, query("q"), query("verdict"), query("product"), _number("before"))

    @site.get("/api/lots/open")
    def open_lot() -> object:
        with stored.reading() as db:
            return lots.current(db)

    @site.get("/api/lots/called")
    def namesakes() -> object:
        with stored.reading() as db:
            return lots.called(db, query("name"))[:1]

    @site.get("/api/lots/choices")
    def choices() -> object:
        with stored.reading() as db:
            return views.lot_choices(db, controls.snapshot(), _language())

    @site.get(f"/api/lots/{_NUMBER}")
    def one_lot(number: str) -> object:
        with stored.reading() as db:
            return report(db, views.numbered_lot(db, int(number)))

    @site.get(f"/api/lots/{_NUMBER}/receipt")
    def lot_receipt(number: str) -> File:
        with stored.reading() as db:
            lot = lots.holder(db, views.numbered_lot(db, int(number)).id)
            page = receipt(lot, stored.summary(db, lot), _language(), device=controls.snapshot().device)
        return File(page.encode(), _KINDS[".html"], own_style=True)


def _add_fruit(site: Site, controls: Controls, stored: Stored) -> None:
    @site.get("/api/fruit")
    def fruit_list() -> object:
        scanned = controls.snapshot().fruit  # by this the page knows when there are newer ones
        with stored.reading() as db:
            found = views.fruit_list(db, query("q"), query("verdict"), _number("lot"), _number("before"))
        return {**found, "scanned": scanned}

    @site.get(f"/api/fruit/{_NUMBER}")
    def one_fruit(number: str) -> object:
        with stored.reading() as db:
            return views.fruit_page(db, int(number))

    @site.get("/api/<table:re:readings|fruit|spectra>.csv")
    def export(table: str) -> File:
        with stored.reading() as db:
            lot = lots.holder(db, query("lot")) if query("lot") else None
            if table == "spectra" and not views.has_spectra(db, lot):
                raise Rejected(Code.no_spectra)
        return download(controls.store.folder, controls.snapshot(), table, lot)


def _static(path: Path) -> File:
    return File(path.read_bytes(), _KINDS[path.suffix])


def _language() -> Language:
    return "zh" if query("language").startswith("zh") else "en"


def _number(name: str) -> int | None:
    if (text := query(name)) and not (text.isdecimal() and len(text) <= 15):
        raise InputError(f"{name} must be a whole number")
    return int(text) if text else None
