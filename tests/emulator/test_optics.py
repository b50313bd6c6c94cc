import csv
import io

import numpy as np
import pytest

from ripelight.alarms import Alarms
from ripelight.clock import Clock, VirtualClock
from ripelight.emulator.fruit import chlorophyll, water
from ripelight.emulator.replay import ReplayRig
from ripelight.emulator.rig import pomelo_rig
from ripelight.emulator.simulate import simulate, take_references
from ripelight.scan.scanner import Scanner
from ripelight_tools.readers.load import read


def table(path, *names):
    with path.open() as file:
        rows = [row for row in csv.DictReader(file) if row.get("source", "Hale") == "Hale"]
    return np.array([[row[name] for name in names] for row in rows], float).T


def test_the_bands_follow_measured_water_and_chlorophyll(shared):
    nm, measured = table(shared / "data/water_absorption.csv", "wavelength_nm", "mu_a_per_cm")
    used = (nm >= 600) & (nm <= 1100)
    assert np.abs(np.log(water(nm[used]) / measured[used])).mean() < np.log(1.3)
    nm, measured = table(shared / "data/pigments_prospect.csv", "wavelength_nm", "chlorophyll_cm2_ug")
    assert np.corrcoef(chlorophyll(nm[nm < 800]), measured[nm < 800])[0, 1] > 0.95


def test_the_lamp_warms_up():
    clock = VirtualClock()
    scene = pomelo_rig(clock).scene
    scene.warm_up_s = 600
    scene.switch_lamp(True)
    cold, minute, warm = (scene.light(0, clock.monotonic() + age).max() for age in (0, 60, 599))
    assert cold < minute < 0.95 * warm
    assert warm == pytest.approx(scene.light(0, clock.monotonic() + 9999).max(), rel=1e-3)


def test_frames_take_their_exposure_unless_told_not_to_wait(monkeypatch):
    clock, slept = Clock(), []
    monkeypatch.setattr(clock, "sleep", slept.append)
    rig = pomelo_rig(clock)
    rig.spectrometer.open()
    rig.spectrometer.read()
    assert slept[-1] > 0
    rig.unit.waits = False
    slept.clear()
    rig.spectrometer.read()
    assert not slept


@pytest.mark.parametrize(("species", "target"), [("pomelo", "granulation"), ("melon", "residue")])
def test_classes_can_be_learnt_but_overlap(species, target):
    fruit = list(simulate(species, 450, points=1))
    spectra = np.array([each.scans[0].spectrum[::4] for each in fruit], float)
    labels = np.unique([each.truth[target] for each in fruit], return_inverse=True)[1]
    scores = np.linalg.svd(spectra - spectra.mean(0), full_matrices=False)[0][:, :12]
    means = np.array([scores[:300][labels[:300] == label].mean(0) for label in range(3)])
    whiten = np.linalg.cholesky(np.linalg.inv(np.cov((scores - means[labels])[:300].T)))
    guesses = np.linalg.norm((scores[300:, None] - means) @ whiten, axis=2).argmin(1)
    assert 0.8 < (guesses == labels[300:]).mean() < 0.99


def test_simulate_writes_a_file_that_says_what_it_is(cli, tmp_path):
    cli("simulate", "melon", "--count", 6, "--out", tmp_path / "melon.csv")
    data = read(tmp_path / "melon.csv")
    assert (data.spectra.shape, data.quantity, data.simulated) == ((24, 1044), "reflectance", True)
    assert len(set(data.column("fruit"))) == 6


def test_simulate_repeats_itself_for_a_seed_and_leaves_out_severe_fruit(cli):
    first, again, other = (cli("simulate", "pomelo", "--count", 40, "--seed", seed) for seed in (1, 1, 2))
    assert first.stdout == again.stdout != other.stdout
    assert not first.stderr
    assert {row["granulation"] for row in csv.DictReader(io.StringIO(first.stdout))} == {
        "none",
        "mild",
        "moderate",
    }


def replayed(spectra, wavelengths, quantity):
    clock = VirtualClock()
    rig = ReplayRig(clock, spectra, wavelengths, quantity)
    scanner = Scanner(rig.spectrometer, rig.scan_settings, clock, Alarms())
    take_references(rig, scanner)
    scans = [rig.play(row) or scanner.scan() for row in range(len(spectra))]
    assert scans[0].setup.quantity == quantity
    assert wavelengths is None or (scans[0].setup.wavelengths == wavelengths).all()
    return np.array([scan.spectrum for scan in scans])


@pytest.mark.parametrize(
    ("name", "quantity"),
    [
        ("grape_sugar", "reflectance"),
        ("tecator", "absorbance"),
        ("cassava", "unknown"),
        ("corn", "absorbance"),
        ("melon_cultivar", "unknown"),
    ],
)
def test_measured_spectra_come_back_as_they_went_in(shared, name, quantity):
    data = read(shared / f"data/{name}.csv")
    errors = replayed(data.spectra, data.wavelengths, quantity) - data.spectra
    assert np.abs(errors).max() < 1e-3 * data.spectra.std()


@pytest.mark.parametrize(
    ("quantity", "low", "high", "points"),
    [("unknown", -1e-3, 1e-3, 300), ("counts", -20, 60_000, 3648), ("reflectance%", 1, 90, 6)],
)
def test_any_quantity_scale_and_length_can_be_replayed(quantity, low, high, points):
    spectra = np.random.default_rng(0).uniform(low, high, (4, points))
    assert replayed(spectra, None, quantity) == pytest.approx(spectra, abs=1e-5 * high)
