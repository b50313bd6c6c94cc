"""The office's addresses. The screen's rules of access hold for them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

import bottle
import msgspec

from ripelight.errors import InputError
from ripelight.lots.receipt import receipt
from ripelight.screen import routes as screen
from ripelight.screen.web import File, Site, body, query
from ripelight_tools.office.source import Source
from ripelight_tools.office.web import actions, delivery_views, device_views
from ripelight_tools.office.web.asking import Asking, Page, Tiles
from ripelight_tools.office.web.downloads import attachment, table_file
from ripelight_tools.office.web.harvest_view import harvest
from ripelight_tools.office.web.rendering import PLOTLY, render
from ripelight_tools.office.web.words import Words

VIEWS: dict[str, Callable[[Asking], Page]] = {
    "harvest": harvest,
    "deliveries": delivery_views.lots_view,
    "growers": delivery_views.growers_view,
    "residues": delivery_views.residues_view,
    "laboratory": delivery_views.laboratory_view,
    "lot": delivery_views.lot_view,
    "loose": delivery_views.loose_view,
    "fruit": delivery_views.fruit_view,
    "devices": device_views.devices_view,
    "checks": device_views.checks_view,
    "models": device_views.models_view,
}
_ACTIONS = {
    "correct": actions.correct,
    "laboratory": actions.add_laboratory,
    "outlines": actions.set_outlines,
}
_STATIC = Path(__file__).with_name("static")
_HTML, _SCRIPT = "text/html; charset=utf-8", "text/javascript; charset=utf-8"
_KINDS = {".html": _HTML, ".js": _SCRIPT, ".css": "text/css; charset=utf-8", ".svg": "image/svg+xml"}
_VIEW = f"<view:re:{'|'.join(VIEWS)}>"


def add_routes(site: Site, source: Source, tiles: Tiles | None) -> None:
    _add_files(site, tiles)

    @contextmanager
    def asking(view: str) -> Iterator[Asking]:
        given = {name: query(name).replace("\0", "") for name in bottle.request.query if name != "token"}
        words = Words(given.pop("language", ""))
        with source.reading() as db:
            yield Asking(view, given, words, source, db, tiles)

    @site.get("/api/page/")
    @site.get(f"/api/page/{_VIEW}")
    def page(view: str = "") -> File:
        with asking(view or "harvest") as ask:
            try:
                answer = VIEWS[ask.view](ask)
            except InputError as error:  # within the frame, so that there is a way on
                answer = Page("problem", {"problem": ask.words.explain(error)})
            return File(render(ask, answer).encode(), _HTML)

    @site.get(f"/api/file/{_VIEW}/<name:re:[a-z]+>.<suffix:re:csv|xlsx|geojson>")
    def file(view: str, name: str, suffix: str) -> File:
        with asking(view) as ask:
            answer = VIEWS[view](ask)
            title = f"{name}{'-simulated' * bool(answer.values.get('simulated', ask.simulated))}"
            if suffix == "geojson" and answer.geojson:
                return attachment(
                    msgspec.json.encode(answer.geojson()), "application/geo+json", title, suffix
                )
            if suffix == "geojson" or name not in answer.tables:
                raise InputError(ask.words.t("There is nothing to download."))
            with ask.db.one_moment():
                return table_file(answer.tables[name](), title, suffix)

    @site.get("/api/receipt")
    def lot_receipt() -> File:
        with asking("lot") as ask:
            lot, summary = (delivery := delivery_views.asked_lot(ask)).lot, delivery.summary
            return File(receipt(lot, summary, ask.words.language, device=lot.device).encode(), _HTML)

    @site.post(f"/api/do/<action:re:{'|'.join(_ACTIONS)}>")
    def do(action: str) -> object:
        words = Words(query("language"))
        try:
            return _ACTIONS[action](source, body(), words)
        except InputError as error:
            raise InputError(words.explain(error)) from None


def _add_files(site: Site, tiles: Tiles | None) -> None:
    """These hold no data, so they need no token."""
    plotly = find_spec("plotly")  # importing it would take a second
    assert plotly
    files = {f"/static/{path.name}": path for path in (*_STATIC.iterdir(), screen.STATIC / "icon.svg")}
    files |= {f"/{view}": _STATIC / "index.html" for view in ("", *VIEWS)}
    files[PLOTLY] = Path(plotly.origin or "").with_name("package_data") / "plotly.min.js"
    for address, path in files.items():
        site.get(address, public=True)(partial(_static, path))
    tile_host = "{0.scheme}://{0.netloc}".format(urlsplit(tiles.address)) if tiles else ""

    @site.app.hook("after_request")  # type: ignore[untyped-decorator]
    def relax() -> None:
        """Plotly and the pages' bars style their elements. A tile server wants to know who asks."""
        headers = bottle.response.headers
        headers["Content-Security-Policy"] = (
            f"{headers.get('Content-Security-Policy', '')}; "
            f"style-src 'self' 'unsafe-inline'; img-src 'self' data: {tile_host}"
        )
        if tiles:
            headers["Referrer-Policy"] = "strict-origin"
        if bottle.request.path == PLOTLY:
            headers["Cache-Control"] = "max-age=31536000, immutable"


def _static(path: Path) -> File:
    return File(path.read_bytes(), _KINDS[path.suffix])
