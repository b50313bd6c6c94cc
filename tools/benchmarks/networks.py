"""The compact networks against the published ones, as int8 on one core.

With --accuracy (a quarter of an hour) the published ones get their whole training, and the melon networks
learn the measured cultivars.
"""

import sys
import time
from collections.abc import Callable, Iterator
from timeit import Timer

import msgspec
import numpy as np

from benchmarks.calibration import measured
from ripelight.model.predictors import Member, Network, blend
from ripelight.spectra.steps import apply_steps
from ripelight_tools.data.samples import Samples
from ripelight_tools.methods.method import Method
from ripelight_tools.methods.registry import find_method
from ripelight_tools.training.figures import of_scores
from ripelight_tools.training.options import Options
from ripelight_tools.training.preparation import prepare
from scripts.shipped import simulated


def microseconds(work: Callable[[], object]) -> float:
    """Of processor time, at best."""
    timer = Timer(work, timer=time.process_time)
    work()
    number = int(0.02 / max(timer.timeit(1), 2e-5)) + 1
    return 1e6 * min(timer.repeat(15, number)) / number


def costs(member: Member, samples: Samples) -> list[float]:
    """Kilobytes and microseconds a spectrum: of the network, then with the float steps before it."""
    assert isinstance(member.predictor, Network)
    graph, row = member.predictor.graph, samples.x[:1]
    given = apply_steps(member.steps, row)
    fields = [field for step in member.steps for field in msgspec.structs.astuple(step)]
    fitted = sum(field.nbytes for field in fields if isinstance(field, np.ndarray))
    return [
        len(graph.flatbuffer) / 1000,
        (len(graph.flatbuffer) + fitted) / 1000,
        microseconds(lambda: graph.run(given)),
        microseconds(lambda: blend([member], row)),
    ]


def race(published: Method, compact: Method, train: Samples, test: Samples | None) -> Iterator[str]:
    """With no test fruit, one epoch is enough: a network takes as long whatever its weights."""
    assert isinstance(published.fit, msgspec.Struct)
    fits = (published.fit if test else msgspec.structs.replace(published.fit, epochs=1), compact.fit)
    found = []
    for method, fit in zip((published, compact), fits, strict=True):
        members = fit(train, 0).members
        found.append(costs(members[0], train))
        accuracy = f"{of_scores(test, blend(members, test.x)).accuracy:.3f}" if test else ""
        yield " | ".join([method.name, *(f"{cost:,.0f}" for cost in found[-1]), accuracy])
    yield " | ".join(["ratio", *(f"{ratio:,.0f}" for ratio in np.divide(*found)), ""])


def main() -> None:
    def pomelos(count: int, seed: int) -> Samples:
        return prepare(simulated("pomelo", count, seed), Options(target="granulation")).train

    if "--accuracy" in sys.argv:
        melons = prepare(measured("melon_cultivar"), Options(target="cultivar", split="split", group="block"))
        sets = [(pomelos(180, 2), pomelos(900, 3)), (melons.train, melons.test)]
    else:
        few = prepare(simulated("melon", 12, 2), Options(target="residue")).train
        sets = [(pomelos(30, 2), None), (few, None)]
    print("| Network | kB | With steps, kB | µs | With steps, µs | Accuracy |\n|---|---|---|---|---|---|")
    for names, parts in zip([("pomelo-cnn", "cnn"), ("multiscale-cnn", "gadf-cnn")], sets, strict=True):
        for line in race(find_method(names[0]), find_method(names[1]), *parts):
            print(f"| {line} |", flush=True)


if __name__ == "__main__":
    main()
