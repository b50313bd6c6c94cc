import numpy as np
import pytest
from astartes.samplers import SPXY

from ripelight.errors import InputError
from ripelight_tools.readers.load import read
from ripelight_tools.training.options import Options
from ripelight_tools.training.preparation import prepare
from tests.support.mixtures import mixtures, save

METHODS = ["kennard-stone", "spxy", "random"]


def prepared(data, **options):
    return prepare(data, Options(target="y", **options))


def dataset(tmp_path, samples, **columns):
    return read([save(tmp_path / "a.csv", samples, **columns)])


@pytest.mark.parametrize("method", METHODS)
def test_each_class_gives_its_share_of_whole_fruit(tmp_path, method):
    found = prepared(dataset(tmp_path, mixtures(60, scans=3, classes=True)), holdout=method, test_share=0.3)
    assert list(np.bincount(found.test.labels)) == [18, 18, 18]
    assert len(found.train) == 126
    assert not set(found.train.fruit) & set(found.test.fruit)


def test_spxy_goes_by_each_fruits_mean(tmp_path):
    samples = mixtures(40, scans=2)
    theirs = SPXY(samples.fruit_mean(samples.x), samples.fruit_mean(samples.y), None, {}).get_sample_idxs(30)
    assert set(prepared(dataset(tmp_path, samples), holdout="spxy").train.fruit) == set(theirs)


@pytest.mark.parametrize("method", METHODS)
def test_groups_and_repeated_spectra_stay_on_one_side(tmp_path, method):
    samples = mixtures(60, classes=True)
    samples.x[30:] = samples.x[:30]
    data = dataset(tmp_path, samples, tree=(np.arange(60) // 5).tolist())
    found = prepared(data, group="tree", holdout=method)
    assert not set(found.train.fruit % 30 // 5) & set(found.test.fruit % 30 // 5)


def test_a_random_split_follows_its_seed(tmp_path):
    data = dataset(tmp_path, mixtures())
    first, again, other = (set(prepared(data, holdout="random", seed=seed).test.fruit) for seed in (1, 1, 2))
    assert first == again != other


def test_too_few_fruit_for_a_split_get_the_remedy(tmp_path):
    with pytest.raises(InputError, match=r"9 fruit are too few.*--holdout none"):
        prepared(dataset(tmp_path, mixtures(12)), holdout="spxy")


def test_leaving_out_an_orchard_takes_its_whole_fruit(tmp_path):
    data = dataset(tmp_path, mixtures(30, scans=2), orchard=["North", ""] * 20 + ["South", ""] * 10)
    assert list(prepared(data, leave_out=("Orchard=south",)).test.fruit) == list(np.repeat(range(20, 30), 2))
    with pytest.raises(InputError, match="did you mean 'South'"):
        prepared(data, leave_out=("orchard=Suoth",))
