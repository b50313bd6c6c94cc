"""The methods that `--method` names."""

import pkgutil
from typing import Any

from ripelight.errors import InputError, unknown_name
from ripelight_tools.methods.method import Method

# Each one's `fit`, or its class of parameters. By import path, so that only the method in use is loaded.
METHODS = {
    "auto": "methods.auto:fit_auto",
    "pls": "methods.pls:fit_tuned_pls",
    "pls-da": "methods.pls:fit_pls_da",
    "plain-pls": "methods.pls:PlainPls",
    "bp": "methods.bp:Bp",
    "ga-bp": "methods.bp:GaBp",
    "elm": "methods.elm:Elm",
    "k-elm": "methods.elm:fit_kernel_elm",
    "pso-svm": "methods.svm:PsoSvm",
    "ga-svm": "methods.svm:GaSvm",
    "xgboost": "methods.boosting:Boosting",
}
NETWORKS = {  # these share Keras's seed, so they are fitted one by one
    "cnn": "methods.networks.parameters:Cnn",
    "gadf-cnn": "methods.networks.parameters:GadfCnn",
    "pomelo-cnn": "methods.networks.parameters:PomeloCnn",
    "multiscale-cnn": "methods.networks.parameters:MULTISCALE_CNN",
    "alexnet": "methods.networks.parameters:ALEXNET",
    "vgg16": "methods.networks.parameters:VGG16",
}
# The only place that names a plug-in (see plugins.py): the Struct that a recipe's table of that name fills
# and the options that it adds; then its network.
PLUGINS = {"apple": ("apple.plugin:Apples", ("optics", "point", "bins"))}
NETWORKS["apple-cnn"] = "apple.plugin:AppleCnn"
USUAL = ("pls", "auto", "bp", "ga-bp", "elm", "k-elm", "pso-svm", "ga-svm", "xgboost")  # to compare


def load(path: str) -> Any:
    return pkgutil.resolve_name(f"ripelight_tools.{path}")


def find_method(name: str) -> Method:
    paths, key = METHODS | NETWORKS, name.lower()
    if key not in paths:
        raise InputError(unknown_name("method", name, paths))
    fit = load(paths[key])
    return Method(key, fit() if isinstance(fit, type) else fit, threads=key not in NETWORKS)
