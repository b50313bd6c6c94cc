"""Transfer between real instruments, and adjustment to a cultivar that training never saw."""

import numpy as np

from benchmarks.calibration import measured
from ripelight.model.runtime import Model
from ripelight_tools import Dataset, adjust, train, transfer, validate

DRAWS = 9


def _model(data: Dataset, target: str, seed: int = 0) -> Model:
    return train(data, target, seed=seed).model


def _figures(model: Model, data: Dataset) -> dict[str, float]:
    return validate(model, data).figures.given()


def _spread(values: list[float]) -> str:
    return f"{np.median(values):.3g} ({min(values):.3g} to {max(values):.3g})"


def _transfer_row(name: str, model: Model, source: Dataset, destination: Dataset, test: Dataset) -> None:
    found = []
    for draw in range(DRAWS):
        rows = np.random.default_rng(draw).choice(len(source), 20, replace=False)
        standards = destination.take(
            np.isin(destination.column("sample_id"), source.take(rows).column("sample_id"))
        )
        found.append(_figures(transfer(model, source.take(rows), standards).model, test))
    coverage, uncertain = (np.mean([each[share] for each in found]) for share in ("coverage", "uncertain"))
    print(f"| {name} | {_spread([each['rmse'] for each in found])} | {coverage:.0%} | {uncertain:.0%} |")


def _transfers() -> None:
    print("| Transfer | Test RMSE | Covered | Uncertain |\n|---|---|---|---|")
    source = measured("corn", instrument="m5", split="train")
    model = _model(source, "protein")
    for other in ("mp5", "mp6"):
        parts = (measured("corn", instrument=other, split=split) for split in ("train", "test"))
        _transfer_row(f"corn protein, m5 to {other}", model, source, *parts)
    scio, felix = measured("sugarcane_scio"), measured("sugarcane_f750")
    held = sorted(set(scio.column("sample_id")))[::3]
    source, destination = (each.take(~np.isin(each.column("sample_id"), held)) for each in (scio, felix))
    model = _model(source, "total_sugar")
    own, test = (each.take(np.isin(each.column("sample_id"), held)) for each in (scio, felix))
    name = f"sugarcane, SCiO (test RMSE {_figures(model, own)['rmse']:.3g}) to F-750"
    _transfer_row(name, model, source, destination, test)


def _adjustments() -> None:
    print(
        "\n| Grapes | Flagged | RMSE | Adjusted in | RMSE of the other fruit after |\n|---|---|---|---|---|"
    )
    grapes = measured("grape_sugar", split="train")
    cultivars = np.array(grapes.column("cultivar"))
    cases = {f"{name.title()} left out": cultivars == name for name in np.unique(cultivars)}
    for name, left_out in (cases | {"every third left out": np.arange(len(grapes)) % 3 == 0}).items():
        # On a new cultivar, models that tie in cross-validation differ twofold in error.
        models = [_model(grapes.take(~left_out), "sugar_g_l", seed) for seed in range(3)]
        new = grapes.take(left_out)
        after, adjusted = [], 0
        for draw in range(DRAWS):
            model, order = models[draw % 3], np.random.default_rng(draw).permutation(len(new))
            result = adjust(model, new.take(order[:15]))
            adjusted += result.changed
            after.append(_figures(result.model, new.take(order[15:]))["rmse"])
        before = [_figures(model, new) for model in models]
        flagged = np.mean([each["uncertain"] + each["refused"] for each in before])
        rmse = _spread([each["rmse"] for each in before])
        print(f"| {name} | {flagged:.0%} | {rmse} | {adjusted} of {DRAWS} | {_spread(after)} |")


def main() -> None:
    _transfers()
    _adjustments()


if __name__ == "__main__":
    main()
