"""The manual's commands run, and it leaves nothing out."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from scripts import commands_page

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
COMMANDS = dict(commands_page.commands())
GROUPS = {name.split()[0] for name in COMMANDS}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def options(name):
    return {option for parameter in COMMANDS[name].params for option in parameter.opts} | {"--help"}


def shown(text):
    """Each command line that a text shows, in a block or within a sentence, less the word `ripelight`."""
    fenced = r"^ *```(\w*)\n(.*?)^ *```"
    for language, block in re.findall(fenced, text, re.M | re.S):
        if language in ("sh", "console") and "nmcli" not in block:  # which names a connection so
            start = r"^ *[$>] .*?" if language == "console" else r"^.*?"
            lines = re.findall(
                rf"{start}(?<![\w-])(?<!-u )ripelight +([a-z][^#|;&\n]*)", block.replace("\\\n", ""), re.M
            )
            yield from lines
    for span in re.findall(r"`([^`]+)`", re.sub(fenced, "", text, flags=re.M | re.S)):
        words = " ".join(span.split())
        if named := re.match(r"(?:sudo (?:-u ripelight )?)?ripelight ([a-z].*)", words):
            yield named[1]
        elif " --" in words and words.startswith(tuple(f"{name} " for name in COMMANDS)):
            yield words


def unreal(text):
    for line in shown(text):
        names = [name for name in COMMANDS if f"{line} ".startswith(f"{name} ")]
        if line in GROUPS:
            continue
        if not names or not set(re.findall(r" (--[a-z-]+)", line)) <= options(names[0]):
            yield line


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "(?:sh|python)")], ids=lambda page: page.name
)
def test_the_commands_of_a_page_run_in_order(page, tmp_path):
    """`sh` and `python` blocks run. `console` blocks need hardware, root, a server or many minutes."""
    for folder in ("models", "systemd"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, runner in (("sh", ["bash", "-euc"]), ("python", [sys.executable, "-c"])):
        for block in blocks(page, language):
            done = subprocess.run(
                [*runner, block], cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=400
            )
            assert done.returncode == 0, f"{block}\n{done.stderr[-2000:]}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_that_is_shown_has_its_real_name_and_options(page):
    assert list(unreal(page.read_text(encoding="utf-8"))) == []


@pytest.mark.parametrize(
    "text",
    [
        "Use `predict --holdout none`.",
        "Use `ripelight\nforetell`.",
        "```console\n$ sudo -u ripelight ripelight export \\\n  --receipt\n```",
        "```sh\nripelight photons run --pixels 3\n```",
    ],
)
def test_an_option_of_another_command_is_noticed(text):
    assert len(list(unreal(text))) == 1


def test_the_page_of_commands_is_up_to_date():
    assert commands_page.PAGE.read_text(encoding="utf-8") == commands_page.page(), "run `make docs`"


@pytest.mark.parametrize("name", COMMANDS)
def test_a_commands_section_leads_to_all_of_its_options_and_explains_them(name):
    sections = dict(re.findall(r"^## (.*)\n((?s:.*?))(?=^## |\Z)", commands_page.page(), re.M))
    text = sections[name] + "".join(
        sections[title] for title in commands_page.SETS if title.lower() in sections[name]
    )
    flags = {option for option in options(name) if option.startswith("--")} - {"--help"}
    assert flags <= set(re.findall(r"--[a-z-]+", text))
    assert not re.search(r"^- `.*: $", text, re.M)


def test_links_lead_somewhere():
    broken = []
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / file if file else page
            headings = (
                re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M) if anchor and target.exists() else []
            )
            anchors = [re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings]
            if not target.exists() or (anchor and anchor not in anchors):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert broken == []
