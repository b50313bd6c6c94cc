from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ripelight.errors import InputError
from ripelight.model.predictors import Linear, blend
from ripelight_tools.methods.networks import architectures, compact, gadf
from ripelight_tools.methods.networks.backend import keras, start
from ripelight_tools.methods.networks.loop import shuffled, train_network
from ripelight_tools.methods.networks.parameters import Cnn, GadfCnn, ImageCnn, PomeloCnn
from ripelight_tools.methods.networks.quantize import graphs
from ripelight_tools.methods.networks.whitening import POINTS, choose_input
from ripelight_tools.training.figures import of_scores
from ripelight_tools.training.rules import MOST_MARGIN
from tests.support import calibration
from tests.support.graphs import assert_int8_on_xnnpack
from tests.support.mixtures import mixtures


@pytest.fixture
def brief(monkeypatch):
    monkeypatch.setattr(compact, "FEWEST_STEPS", 100)
    monkeypatch.setattr(gadf, "FEWEST_STEPS", 150)


def merit(members, samples):
    return of_scores(samples, blend(members, samples.x))


@given(st.integers(1, 30), st.integers(1, 70))
def test_batches_are_full_and_use_every_row_equally(rows, size):
    batches = shuffled(rows, size, np.random.default_rng(0))
    drawn = np.array([next(batches) for _ in range(rows)])
    assert drawn.shape == (rows, size)
    assert (np.bincount(drawn.ravel()) == size).all()


@pytest.mark.parametrize("steps", [1, 7, 30])
def test_the_loop_takes_exactly_its_steps(steps):
    start(0)
    network, optimizer = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1)]), keras.optimizers.SGD()
    batches = ((np.ones((4, 1)), np.ones((4, 1))) for _ in range(100))
    train_network(network, batches, steps, optimizer, keras.losses.MeanSquaredError())
    assert int(optimizer.iterations) == steps


@given(st.integers(8, 60), st.integers(5, 300), st.integers(0, 99))
def test_the_input_stays_in_range_for_new_fruit(fruit, points, seed):
    chosen = choose_input(mixtures(fruit, points, seed=seed), seed)
    new = mixtures(30, points, seed=100).x
    for step in chosen.steps:
        new = step.apply(new)
    assert chosen.samples.x.shape == (fruit, min(points, POINTS))
    assert chosen.samples.x.std() == pytest.approx(1, rel=0.01)
    assert new.std() < 4


def test_cnn_beats_a_linear_fit_on_a_curved_response_and_clips_only_past_the_trusted_range():
    def curved(seed):
        samples = mixtures(200, 150, seed=seed)
        return replace(samples, y=samples.y + 0.3 * (samples.y - 12) ** 2 * (samples.y > 12))

    train, test = curved(0), curved(1)
    fit = Cnn()(train, 0)
    assert list(fit.fallbacks) == ["int8 with wider ranges", "float"]
    linear = np.linalg.lstsq(np.c_[train.x[:, ::8], np.ones(200)], train.y)[0]
    plain = np.std(np.c_[test.x[:, ::8], np.ones(200)] @ linear - test.y)
    assert merit(fit.members, test).rmse < 0.6 * plain
    assert_int8_on_xnnpack(fit.members[0].predictor.graph)

    # Fruit ever further past both ends: int8 follows float until it is outside the trusted range.
    sugar = np.polyfit(train.y, train.x, 1)[0]
    beyond = train.x.mean(axis=0) + np.outer(np.linspace(-2, 2, 200) * np.ptp(train.y), sugar)
    values, exact = blend(fit.members, beyond)[:, 0], blend(fit.fallbacks["float"], beyond)[:, 0]
    low, high = train.y.min() - MOST_MARGIN * np.ptp(train.y), train.y.max() + MOST_MARGIN * np.ptp(train.y)
    assert np.abs(values - exact)[(low <= values) & (values <= high)].max() < 0.02 * np.ptp(train.y)
    assert values.min() <= train.y.min() - 0.25 * np.ptp(train.y)
    assert values.max() >= train.y.max() + 0.25 * np.ptp(train.y)


@pytest.mark.parametrize("method", [Cnn(), GadfCnn()], ids=["cnn", "gadf-cnn"])
def test_classes_are_learnt_and_the_seed_settles_the_bytes(method, brief, capfd):
    fits = [method(mixtures(90, classes=True), seed) for seed in (1, 2, 1)]
    first, other, again = (fit.members[0].predictor.graph for fit in fits)
    assert first.flatbuffer == again.flatbuffer != other.flatbuffer
    assert merit(fits[0].members, mixtures(90, seed=1, classes=True)).accuracy > 0.95
    assert "tensorflow" not in "".join(capfd.readouterr()).lower()


def assert_int8_follows_float(network, span):
    rows = np.random.default_rng(0).normal(size=(30, network.input_shape[1]))
    forms = graphs(network, rows, span, stretch=False)
    assert_int8_on_xnnpack(forms["int8"])
    exact = forms["float"].run(rows)
    assert forms["int8"].run(rows) == pytest.approx(exact, abs=0.05 * max(np.abs(exact).max(), 1))


def silence(layer):
    layer.bias.assign(np.full(layer.bias.shape, -50))


@pytest.mark.parametrize("silent", ["convolution", "dense layer", "linear path"])
def test_a_cnn_with_a_part_that_training_silenced_runs_in_int8(silent):
    start(0)
    curved = architectures.convolutions(24, 1)
    first, _, hidden, last = (layer for layer in curved.layers if layer.weights)
    hidden.bias.assign(np.ones(16))
    last.set_weights([np.full((16, 1), 0.03), np.zeros(1)])
    if silent != "linear path":
        silence(first if silent == "convolution" else hidden)
    straight = Linear(np.full((24, 1), 1e-6 if silent == "linear path" else 0.1), np.array([0.4]))
    assert_int8_follows_float(architectures.with_linear_path(curved, straight), (-4, 4))


def test_a_branched_network_with_silent_layers_runs_in_int8():
    start(0)
    network = architectures.compact_multiscale_cnn(8, 3)
    for layer in network.layers:
        if isinstance(layer, keras.layers.Conv2D):
            silence(layer)
    network.layers[-2].bias.assign(np.linspace(-1, 2, 32))
    network.layers[-1].bias.assign([1, -1, 0.5])
    assert_int8_follows_float(network, None)


@pytest.mark.parametrize("method", [GadfCnn(), PomeloCnn()])
def test_too_few_wavelengths_for_a_network_are_refused(method):
    with pytest.raises(InputError, match="wavelengths or more, and is given 3"):
        method(mixtures(points=3), 0)


def test_cnn_is_sound_on_a_dozen_rows(brief):
    fit = Cnn()(mixtures(12, 2000), 0)
    assert merit(fit.members, mixtures(50, 2000, seed=1)).r2 > 0.8


def test_gadf_cnn_learns_a_number_with_colour(brief):
    def coloured(seed):
        samples = mixtures(150, seed=seed)
        return replace(samples, x=np.hstack([samples.x, samples.x[:, :36:4]]), colour=True)

    assert merit(GadfCnn()(coloured(0), 0).members, coloured(1)).r2 > 0.4


def test_train_scores_the_int8_bundle_that_predict_runs(cli, tmp_path, brief):
    data, bundle = calibration.save(calibration.fruit(60), tmp_path / "a.csv"), tmp_path / "m.rlm"
    trained = cli("train", data, "--target", "grade", "--method", "cnn", "--out", bundle)
    assert "Cross-validated accuracy on LiteRT: int8 " in trained.stdout
    read = [row["value"] for row in calibration.table(cli("predict", bundle, data).stdout)]
    assert np.mean(np.array(read) == calibration.fruit(60).columns["grade"]) > 0.8


@pytest.mark.parametrize(
    ("build", "size", "weights"),
    [
        (architectures.pomelo_cnn, 2048, 832 + 128 + 23_584 + (512 * 32 + 1) * 128 + 387),
        (
            architectures.multiscale_cnn,
            100,
            896 + 2 * 528 + 4640 + 12_832 + 1056 + (50 * 50 * 96 + 1) * 256 + 771,
        ),
        (architectures.alexnet, 100, 3_747_200 + (2 * 2 * 256 + 1) * 4096 + 4097 * 4096 + 4097 * 3),
        (architectures.vgg16, 100, 14_714_688 + (3 * 3 * 512 + 1) * 4096 + 4097 * 4096 + 4097 * 3),
    ],
)
def test_published_networks_have_the_weights_that_their_layers_imply(build, size, weights):
    with keras.StatelessScope(initialize_variables=False):
        assert build(size, 3).count_params() == weights


@pytest.mark.parametrize("fit", [PomeloCnn(epochs=300), ImageCnn("multiscale-cnn", 0.005, 32, 100, side=12)])
def test_published_networks_learn_and_run_on_xnnpack(fit):
    members = fit(mixtures(24, 24, classes=True), 0).members
    assert merit(members, mixtures(90, 24, seed=1, classes=True)).accuracy > 0.8
    assert_int8_on_xnnpack(members[0].predictor.graph)
