from dataclasses import replace

import numpy as np
import pytest

from ripelight_tools.data.folds import assign_folds
from ripelight_tools.data.samples import Samples
from ripelight_tools.data.targets import read_target
from tests.support.calibration import fruit


def target_of(cells):
    y, target = read_target(replace(fruit(len(cells)), columns={"k": cells}), "k", True)
    assert [target.classes[int(label)] for label in y] == cells
    return target


@pytest.mark.parametrize(
    "grades",
    [
        "1,2,10",
        "-1,0.5,3",
        "Grade 1,Grade 2,Grade 10",
        "<10,10-12,12-14,>14",
        "0,1-25%,26-50%,50+",
        "None,mild,MODERATE,severe,very severe",
        "sound,slight browning,moderate browning,severe browning",
        "low,middle,high",
        "unripe,half-ripe,ripe,over-ripe",
        "green,breaker,turning,pink,light red,red",
        "S,M,L,XL",
        "poor,fair,good,excellent",
        "Extra,Class I,Class II",
        "-,+,++",
        "无,轻度,中度,重度",
        "正常,轻度粒化,中度粒化,严重粒化",
        "未熟,半熟,成熟,过熟",
        "七成熟,八成熟,九成熟",
        "特级,一级,二级,三级,等外",
        "低,中等,高",
    ],
)
def test_grades_sort_by_their_meaning(grades):
    target = target_of(grades.split(",")[::-1])
    assert (target.kind, ",".join(target.classes)) == ("ordered", grades)


@pytest.mark.parametrize("classes", ["D,Ha,M", "captan,none", "bruised,mild,none", "cv1,cv2,cv10", "好,腐烂"])
def test_other_classes_have_no_order(classes):
    target = target_of(classes.split(",")[::-1])
    assert (target.kind, ",".join(target.classes)) == ("classes", classes)


def test_numbers_and_screens():
    assert read_target(fruit(9), "brix")[1].kind == "number"
    screen = target_of(["none", "mild", "severe"]).screen(["Severe", "mild"], 0.1)
    assert (screen.kind, screen.must_catch, screen.miss_rate) == ("screen", (1, 2), 0.1)


def test_folds_do_not_depend_on_the_order_of_classes():
    rows = np.arange(30)
    one = Samples(x=np.eye(30), y=rows % 3.0, fruit=rows, group=rows, classes=("none", "mild", "severe"))
    other = replace(one, y=2 - one.y, classes=one.classes[::-1])
    assert assign_folds(one, 0).tolist() == assign_folds(other, 0).tolist()
