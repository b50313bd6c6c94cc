"""The page on a network, and on a cube bench."""

from playwright.sync_api import expect

from ripelight.emulator.camera import Camera
from tests.support.screen import networked, running  # noqa: F401


def test_on_a_network_the_link_opens_the_page_and_is_remembered(visit, tmp_path, networked):  # noqa: F811
    with running("probe", tmp_path, screen=networked) as daemon:
        bare = daemon.screen.url.partition("#")[0]
        screen = visit(bare, "phone")
        screen.shows("#verdict", "needs the device's link")
        for url in (daemon.screen.url, f"{bare}#/lots", bare):
            screen.page.goto(url)
            screen.page.reload()
            screen.shows("#prompt", "Dark reference")
        screen.go("#/lots")
        screen.tap("Spectra, CSV")
        screen.shows("#toast", "There is no usable spectrum")
    screen.shows("#verdict", "No connection")
    screen.in_view("#verdict")


def test_the_bench_in_chinese(visit, tmp_path):
    camera = Camera(tmp_path / "cubes", seed=3)
    camera.save_references()
    camera.save_tray("pear", 1)
    with running("bench", tmp_path) as daemon:
        screen = visit(daemon.screen.url, "phone", "zh-CN")
        screen.shows("#verdict", "90% 区间")
        screen.shows("#verdict", "模拟数据")
        expect(screen("#scan")).to_be_hidden()
        assert screen.fits()
