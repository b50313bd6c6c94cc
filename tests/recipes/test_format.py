import pytest

from ripelight.errors import InputError
from ripelight_tools.recipes import SHIPPED, load_recipe

ROW = '[[rows]]\nname = "a"\nmodel = "bp"\n'


def load(tmp_path, text):
    (path := tmp_path / "mine.toml").write_text(text)
    return load_recipe(path)


@pytest.mark.parametrize("path", sorted(SHIPPED.glob("*.toml")), ids=lambda path: path.stem)
def test_a_shipped_recipe_loads_by_name(path):
    recipe = load_recipe(path.stem.upper())
    assert recipe.file.title
    assert recipe.method().name in [row.name for row in recipe.file.rows]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "rows: this setting is missing"),
        (ROW + "color = true", "did you mean 'colour'"),
        (ROW + 'steps = [{ step = "svn" }]', r"rows\[0\].steps\[0\].step: .*did you mean 'snv'"),
        (ROW + 'steps = [{ step = "snv", window = 3 }]', "no setting 'window'(?!; did you mean 'window')"),
        (ROW + 'steps = [{ step = "savgol", window = 4 }]', "odd"),
        (ROW + 'steps = [{ step = "savgol", derivative = 3 }]', "at least the derivative"),
        (ROW + 'selection = { method = "spa", fewest = 40 }', "fewest is more than most"),
        (ROW + "augment = { noise = [0.05, 0.01] }", r"\[least, most\]"),
        (ROW + "parameters = { hiden = 3 }", "row 'a': parameters: .*did you mean 'hidden'"),
        (ROW + "parameters = { hidden = 0 }", "hidden: expected a whole number >= 1"),
        (ROW.replace("bp", "pls") + "parameters = { hidden = 3 }", "pls takes no parameters"),
        (ROW.replace("bp", "xgbost"), "did you mean 'xgboost'"),
        (ROW + ROW, "an earlier row has this name"),
        ('train = "b"\n' + ROW, "train: there is no row 'b'"),
        (ROW + '[split]\nmethod = "spx"', "did you mean 'spxy'"),
    ],
)
def test_a_slip_is_named_with_its_file(tmp_path, text, message):
    with pytest.raises(InputError, match=f"mine.toml: .*{message}"):
        load(tmp_path, text)


def test_an_unknown_recipe_gets_the_nearest_name():
    with pytest.raises(InputError, match="did you mean 'camellia'"):
        load_recipe("camelia")


def test_a_class_to_catch_is_never_passed_over_for_its_spelling(tmp_path):
    recipe = load(tmp_path, 'must_catch = ["Spray", "dip"]\n' + ROW)
    assert recipe.catchable(("none", "spray", "DIP")) == ("Spray", "dip")
    assert recipe.catchable(("none", "spray")) == ("Spray",)
    assert recipe.catchable(("a", "b")) == ()
    with pytest.raises(InputError, match="--must-catch"):
        recipe.catchable(("none", "spray", "dipped"))


def test_a_class_that_the_recipe_never_heard_of_does_not_pass_as_sound(tmp_path):
    recipe = load(tmp_path, 'must_catch = ["spray"]\nmay_pass = ["none", "Water"]\n' + ROW)
    assert recipe.catchable(("None", "water", "spray")) == ("spray",)
    with pytest.raises(InputError, match="let dust, none all pass"):
        recipe.catchable(("none", "spray", "dust"))
