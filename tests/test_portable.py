"""The workstation's commands need nothing that Windows or macOS lacks."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

from tests.support.calibration import fruit, save

# Our own code is refused what Windows lacks. Libraries are not, as they take other paths there.
WINDOWS = """
import builtins, ctypes, json, os, pkgutil, signal, socket, stat, sys, warnings

def ours(depth=2):
    return sys._getframe(depth).f_globals.get("__name__", "").startswith("ripelight")

def refusing(function, when=lambda *arguments: True):
    def checked(*arguments, **keywords):
        assert not (ours() and when(*arguments)), f"{function}{arguments[:1]} is not on Windows"
        return function(*arguments, **keywords)
    return checked

class Sys:
    platform = "win32"
    def __getattr__(self, name):
        return getattr(sys, name)

MISSING = {"fcntl", "termios", "tty", "pty", "pwd", "grp", "resource", "syslog"}
real_import = builtins.__import__

def importing(name, *arguments, **keywords):
    if ours():
        assert name not in MISSING, f"{name} is not on Windows"
        if name == "sys" and sys._getframe(1).f_globals["__name__"] == "ripelight.clock":
            return Sys()
    return real_import(name, *arguments, **keywords)

builtins.__import__ = importing
sys.modules.update(fcntl=None, termios=None, psutil=None)  # joblib does without psutil, which needs AF_UNIX
ctypes.CDLL.__init__ = refusing(ctypes.CDLL.__init__, lambda self, name, *_: name is None)
os.fsync = refusing(os.fsync, lambda handle: stat.S_ISDIR(os.fstat(handle).st_mode))
for module, names in {
    os: "fork setpriority nice chown geteuid getuid killpg mkfifo",
    signal: "SIGHUP SIGKILL SIGUSR1 SIGALRM SIGPIPE",
    socket: "AF_UNIX MSG_DONTWAIT",
}.items():
    for name in names.split():
        delattr(module, name)
warnings.filterwarnings("error", category=EncodingWarning, module="ripelight")

import ripelight_tools.fleet, ripelight_tools.fleet.soak
from ripelight.cli import main

for module in pkgutil.iter_modules(ripelight_tools.fleet.__path__, "ripelight_tools.fleet."):
    __import__(module.name)  # their commands need a broker

for arguments in json.loads(sys.argv[1]):
    try:
        main(arguments.split(), prog_name="ripelight")
    except SystemExit as ended:
        assert not ended.code, arguments
"""

COMMANDS = [
    "--help",
    "inspect 梨.csv",
    "convert 梨.csv --out plain.csv",
    "train 梨.csv --target brix --method pls --out 梨.rlm",
    "predict 梨.rlm new.csv --out readings.csv",
    "validate 梨.rlm new.csv --target brix",
    "adjust 梨.rlm new.csv --target brix --out adjusted.rlm",
    "suggest new.csv --count 3",
    "replay 梨.rlm new.csv --data-dir data",
    "export --data-dir data --out export.csv",
    "lab lab.csv --data-dir data",
    "lots --data-dir data",
    "backup --data-dir data --out copy.db",
    "restore copy.db --data-dir restored",
    "repair --data-dir restored",
    "inspect restored",
    "keygen deploy.key",
    "simulate-cubes cubes --count 6",
    "export --data-dir restored",
]


def test_commands_run_without_posix_or_the_locale(tmp_path):
    save(fruit(40), tmp_path / "梨.csv")
    new = save(fruit(30, seed=1), tmp_path / "new.csv")
    name = new.read_text("utf-8-sig").splitlines()[1].split(",")[0]
    (tmp_path / "lab.csv").write_text(f"fruit,果重\n{name},11.25\n", "utf-8")
    done = subprocess.run(
        [sys.executable, "-X", "warn_default_encoding", "-c", WINDOWS, json.dumps(COMMANDS)],
        cwd=tmp_path,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    assert "Stored 果重" in done.stderr
    assert ",果重\n" in done.stdout
    assert ",11.25\n" in done.stdout


def test_a_checkout_without_links_builds_a_whole_wheel(tmp_path):
    root = Path(__file__).parent.parent
    for name in ("edge", "tools", "models"):
        shutil.copytree(root / name, tmp_path / name, ignore=shutil.ignore_patterns("shipped", "__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(root / name, tmp_path)
    (tmp_path / "edge/ripelight/shipped").write_text("../../models")
    (wheel,) = WheelBuilder(str(tmp_path)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as built:
        assert "ripelight/shipped/pomelo.rlm" in built.namelist()
        assert "ripelight/shipped" not in built.namelist()
