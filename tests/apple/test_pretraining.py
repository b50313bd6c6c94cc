import numpy as np
import pytest

from ripelight.errors import InputError
from ripelight.model.predictors import squared_distances
from ripelight_tools.apple import network
from ripelight_tools.apple.camera import scenes
from ripelight_tools.apple.gallery import (
    FLESH,
    between_classes,
    camera_rows,
    classify,
    clean_rows,
    held_out_cases,
)
from ripelight_tools.apple.pretraining import accuracy_table, pretrain
from ripelight_tools.apple.weights import SHIPPED, load_weights, save_weights
from ripelight_tools.photons.grid import CASES, FLESH_MUA, apple_profiles, grid_profiles


@pytest.fixture(scope="module")
def profiles(tmp_path_factory):
    """With a seed that the shipped networks never saw."""
    return grid_profiles(tmp_path_factory.mktemp("grid"), 30_000, 7, 1)


def test_no_combination_is_on_both_sides_of_the_split():
    test = held_out_cases(0)
    combinations = np.delete(CASES, 2, axis=1)
    assert test.sum() == 500
    assert not set(map(tuple, combinations[test])) & set(map(tuple, combinations[~test]))
    assert np.array_equal(FLESH[test][:, 0], np.tile(FLESH_MUA, 125))


def test_pictures_between_classes_are_close_to_simulated_ones():
    def pictures(flesh_mua):
        absorptions = np.column_stack([np.ones(4), flesh_mua])
        return scenes(apple_profiles(40, 12, 0.03, absorptions, 200_000, (1,)), "area")

    flesh = np.column_stack([FLESH_MUA, np.full(4, 12)])
    made, moved = between_classes(pictures(FLESH_MUA), flesh, np.random.default_rng(1))
    assert np.array_equal(classify(moved), classify(flesh))
    true = clean_rows(pictures(moved[:, 0]))
    unmoved = np.abs(clean_rows(pictures(FLESH_MUA)) - true).mean()
    assert np.abs(clean_rows(made) - true).mean() < unmoved / 4


def test_the_shipped_network_beats_matching_through_a_camera(profiles):
    test, generator = held_out_cases(0), np.random.default_rng(7)
    pictures, truth = scenes(profiles, "area"), classify(FLESH)
    trials = np.vstack([camera_rows(pictures[test], generator) for _ in range(3)])
    matched = truth[~test][squared_distances(trials, clean_rows(pictures[~test])).argmin(axis=1)]
    called = network.classes(network.build(load_weights(SHIPPED, "area"), 0), trials)
    ours, theirs = ((found == np.tile(truth[test], (3, 1))).mean(axis=0) for found in (called, matched))
    assert np.all(ours > theirs)
    assert np.all(ours > [0.97, 0.85])


def test_pretraining_learns_and_its_weights_are_kept(profiles, tmp_path, monkeypatch):
    for copies in ("CLEAN", "PHOTOGRAPHED", "MOVED"):
        monkeypatch.setattr(f"ripelight_tools.apple.pretraining.{copies}", 1)
    monkeypatch.setattr(network, "_BATCH", 32)
    trained = pretrain(profiles, profiles, "area", 200, 0)
    assert trained.accuracy["network"][0] > 0.6  # guessing gives a quarter
    assert "| area | network |" in accuracy_table({"area": trained})
    save_weights(tmp_path / "n.npz", {"area": trained.weights})
    assert all(map(np.array_equal, load_weights(tmp_path / "n.npz", "area"), trained.weights))
    with pytest.raises(InputError, match="photons pretrain"):
        load_weights(tmp_path / "n.npz", "point")
