"""The methods that `--method` names."""

import pkgutil

from ripelight.errors import InputError, unknown_name
from ripelight_tools.methods.method import Method

# By import path, so that only the method in use is loaded.
METHODS = {
    "auto": "ripelight_tools.methods.auto:AUTO",
    "pls": "ripelight_tools.methods.pls:TUNED_PLS",
    "pls-da": "ripelight_tools.methods.pls:PLS_DA",
    "plain-pls": "ripelight_tools.methods.pls:PLAIN_PLS",
    "bp": "ripelight_tools.methods.bp:BP",
    "ga-bp": "ripelight_tools.methods.bp:GA_BP",
    "elm": "ripelight_tools.methods.elm:ELM",
    "k-elm": "ripelight_tools.methods.elm:KERNEL_ELM",
    "pso-svm": "ripelight_tools.methods.svm:PSO_SVM",
    "ga-svm": "ripelight_tools.methods.svm:GA_SVM",
    "xgboost": "ripelight_tools.methods.boosting:XGBOOST",
    "cnn": "ripelight_tools.methods.networks.parameters:CNN",
    "gadf-cnn": "ripelight_tools.methods.networks.parameters:GADF_CNN",
    "pomelo-cnn": "ripelight_tools.methods.networks.parameters:POMELO_CNN",
    "multiscale-cnn": "ripelight_tools.methods.networks.parameters:MULTISCALE_CNN",
    "alexnet": "ripelight_tools.methods.networks.parameters:ALEXNET",
    "apple-cnn": "ripelight_tools.apple.plugin:APPLE_CNN",
    "vgg16": "ripelight_tools.methods.networks.parameters:VGG16",
}
USUAL = ("pls", "auto", "bp", "ga-bp", "elm", "k-elm", "pso-svm", "ga-svm", "xgboost")  # to compare


def find_method(name: str) -> Method:
    if name.lower() not in METHODS:
        raise InputError(unknown_name("method", name, METHODS))
    method: Method = pkgutil.resolve_name(METHODS[name.lower()])
    return method
