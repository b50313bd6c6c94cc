"""Each training fruit as read by the fit that never saw it."""

from typing import Any

from ripelight_tools.report.fruit_table import beside, csv_rows, descriptive
from ripelight_tools.training.evaluation import Evaluation
from ripelight_tools.training.scoring import held_out_readings


def out_of_fold(evaluation: Evaluation) -> dict[str, list[Any]]:
    """Columns, with one row a fruit."""
    data, samples = evaluation.data, evaluation.data.train
    assert evaluation.rule is not None
    _, excess = data.guard(evaluation.seed)
    readings = held_out_readings(evaluation.rule, samples, evaluation.held_out, excess > 1)
    first = [rows[0] for rows in samples.fruit_rows]
    measured = samples.fruit_mean(samples.y).tolist()
    columns: dict[str, list[Any]] = {
        "fruit": [data.names[fruit] for fruit in samples.fruit[first]],
        "measured": [samples.classes[int(label)] for label in measured] if samples.classes else measured,
        "predicted": [reading.value for reading in readings],
    }
    if not samples.classes:
        columns |= {"low": [each.low for each in readings], "high": [each.high for each in readings]}
    columns["status"] = [reading.status if evaluation.skilled else "uncertain" for reading in readings]
    return columns | {"fold": (evaluation.folds[first] + 1).tolist()}


def out_of_fold_rows(evaluation: Evaluation) -> list[list[Any]]:
    """For CSV, with the data's other columns after its own."""
    data, columns = evaluation.data, out_of_fold(evaluation)
    fruit = [data.train.fruit[rows[0]] for rows in data.train.fruit_rows]
    others = {
        name: [data.labels[name][each] for each in fruit]
        for name in descriptive(data.dataset)
        if name != data.target.name and name in data.labels
    }
    return csv_rows(beside(columns, others), evaluation.rule)
