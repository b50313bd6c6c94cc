#!/bin/sh
# install-driver.sh PYTHON: seabreeze without its C part, which Ripelight does not use. There is no wheel for
# aarch64, so pip would otherwise compile it, with more memory than a Pi Zero 2 W can spare.
set -eu
wanted=$(sed -n 's/^ *"\(seabreeze\)\[.*\]\(.*\)",$/\1\2/p' "$(dirname "$0")/../pyproject.toml")
"$1" -m pip install --no-deps --no-binary seabreeze --config-settings=--global-option=--without-cseabreeze "$wanted"
