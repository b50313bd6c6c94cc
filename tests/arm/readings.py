"""`grade FOLDER` prints what this processor makes of the scans in some demos' stores; `compare A B` holds two
such prints together. Both must grade the same scans, as the emulator's noise differs between processors.
"""

import json
import platform
import sys
from functools import cache
from pathlib import Path

import msgspec
import numpy as np
from ai_edge_litert.interpreter import Interpreter

from ripelight.daemon.demo import SHIPPED
from ripelight.model.runtime import Model, Source
from ripelight.model.tflite import Tflite
from ripelight.spectra.referencing import Correction, Referencing
from ripelight.store import queries
from ripelight.store.database import reading


def spectrum(scan):
    setup = scan.setup
    if scan.counts is None:  # a camera's
        return scan.spectrum
    return Referencing(msgspec.convert(setup.details, Correction), setup.dark, setup.white)(scan.counts)


@cache
def output_step(flatbuffer):
    return Interpreter(model_content=flatbuffer).get_output_details()[0]["quantization"][0]


def grade(folder):
    steps, readings, run = [], [], Tflite.run

    def noting(self, x):
        out = run(self, x)
        steps.extend((out / output_step(self.flatbuffer)).round().ravel().tolist())
        return out

    Tflite.run = noting
    models = {model.digest: model for model in map(Model.load, sorted(SHIPPED.glob("*.rlm")))}
    for store in sorted(folder.iterdir()):
        with reading(store) as db:
            for stored in queries.history(db, 1000):
                if scans := [
                    scan for scan in queries.scans(db, stored.fruit_id) if scan.spectrum is not None
                ]:
                    setup = scans[0].setup
                    source = Source(wavelengths=setup.wavelengths, quantity=setup.quantity, real=False)
                    found = (
                        models[stored.bundle].bind(source).read(np.array([spectrum(scan) for scan in scans]))
                    )
                    readings.append(msgspec.to_builtins(found))
    print(json.dumps({"machine": platform.machine(), "steps": steps, "readings": readings}))


def compare(*files):
    here, there = (json.loads(file.read_text()) for file in files)
    assert there["machine"] == "aarch64" != here["machine"]
    gaps = np.abs(np.subtract(here["steps"], there["steps"]))
    print(f"{len(gaps)} int8 outputs: {np.count_nonzero(gaps)} differ, by at most {gaps.max():.0f} steps.")
    assert gaps.max() <= 1
    worst = 0.0
    for ours, theirs in zip(here["readings"], there["readings"], strict=True):
        assert (ours["status"], ours["code"]) == (theirs["status"], theirs["code"]), (ours, theirs)
        if ours["low"] is None:
            assert ours["value"] == theirs["value"], (ours, theirs)
        else:
            worst = max(worst, abs(ours["value"] - theirs["value"]) / (ours["high"] - ours["low"]))
    print(f"{len(here['readings'])} readings agree; numbers to within {worst:.0e} of their intervals.")
    assert worst < 0.05


if __name__ == "__main__":
    {"grade": grade, "compare": compare}[sys.argv[1]](*map(Path, sys.argv[2:]))
