"""scikit-learn's view of a method: `SpectralRegressor` and `SpectralClassifier`."""

from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from ripelight.errors import InputError
from ripelight.model.decision import ClassSet, softmax
from ripelight.model.predictors import blend
from ripelight.spectra.arrays import Floats
from ripelight.spectra.axis import resampler
from ripelight.spectra.quantity import Quantity
from ripelight_tools.data.dataset import Dataset
from ripelight_tools.methods.method import Method
from ripelight_tools.methods.registry import find_method
from ripelight_tools.modelling import Trained, train
from ripelight_tools.modelling.inputs import gather
from ripelight_tools.readers.load import read
from ripelight_tools.training.cluster import one_thread
from ripelight_tools.training.preparation import TrainingData


class _Spectral(BaseEstimator):  # type: ignore[misc]
    _of_classes: ClassVar[bool]

    def __init__(
        self,
        method: str | Method = "auto",
        *,
        wavelengths: ArrayLike | None = None,
        range: tuple[float, float] | None = None,
        quantity: Quantity | None = None,
        instrument: str | None = None,
        integration_ms: float | None = None,
        target: str | None = None,
        unit: str = "",
        seed: int = 0,
    ) -> None:
        """The options are `train`'s. `target` is what a saved bundle calls y; by default, y's own name."""
        self.method = method
        self.wavelengths = wavelengths
        self.range = range
        self.quantity = quantity
        self.instrument = instrument
        self.integration_ms = integration_ms
        self.target = target
        self.unit = unit
        self.seed = seed

    def fit(
        self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None, fruit: ArrayLike | None = None
    ) -> Self:
        """Fit once, with one row a scan. Rows of one group or one fruit share any fold within the method."""
        self._labels = X.columns if isinstance(X, pd.DataFrame) else None
        self._dataset = replace(self._read(X), index=None)  # scikit-learn pairs rows by position
        values = np.array(y).squeeze()
        if values.shape != (len(self._dataset),):
            raise InputError(
                f"X has {len(self._dataset)} rows, and y the shape {np.shape(y)}; give one a row"
            )
        self._method = self.method if isinstance(self.method, Method) else find_method(str(self.method))
        self._options: dict[str, Any] = {
            "target": pd.Series(values, name=self.target or getattr(y, "name", None)),
            "group": deepcopy(groups),
            "fruit": deepcopy(fruit),
            "classes": self._of_classes,
            "range": self.range,
            "seed": self.seed,
        }
        data, (method,), seed = gather(self._dataset, [self._method], None, dict(self._options))
        self._note_target(data, values)
        with one_thread():  # as `train` fits, so that both give the same bits
            self._members = method.fit(data.train, seed).members
        self._axis = data.train.wavelengths
        self._result: Trained | None = None
        self.n_features_in_ = np.shape(X)[-1]
        self.notes_ = data.notes
        return self

    def _note_target(self, data: TrainingData, y: NDArray[Any]) -> None:
        raise NotImplementedError

    def validated(self) -> Trained:
        """What `train` gives for the same data. The first call cross-validates; `fit` does not."""
        check_is_fitted(self)
        if self._result is None:
            self._result = train(self._dataset, method=self._method, unit=self.unit, **self._options)
        return self._result

    def save(self, path: str | Path, *, report: bool = True) -> None:
        """Validate the model, since a bundle holds its error, and write the bundle and its report."""
        self.validated().save(path, report=report)

    def _read(self, X: Any) -> Dataset:
        if isinstance(X, pd.DataFrame) and isinstance(X.columns, pd.RangeIndex) and X.columns.start == 0:
            X = X.to_numpy()
        elif not isinstance(X, pd.DataFrame) and self._labels is not None:
            if np.shape(X)[1:] != self._labels.shape:
                raise InputError(
                    f"X has the shape {np.shape(X)}, and was fitted with {len(self._labels)} columns"
                )
            return self._read(pd.DataFrame(X, columns=self._labels))
        return read(
            X,
            everything=True,  # a row out for each row in
            wavelengths=self.wavelengths,
            quantity=self.quantity,
            instrument=self.instrument,
            integration_ms=self.integration_ms,
        )

    def _scores(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        data, points = self._read(X), self._dataset.spectra.shape[1]
        if self._axis is not None and data.wavelengths is not None:
            return blend(self._members, resampler(data.wavelengths, self._axis)(data.spectra))
        if self._axis is not None or data.spectra.shape[1] != points:
            needed = f"{points} points" if self._axis is None else "columns named by wavelength"
            raise InputError(f"the model was fitted with {needed}, which X does not have")
        return blend(self._members, data.spectra)


class SpectralRegressor(RegressorMixin, _Spectral):  # type: ignore[misc]
    """Any method, for a number. The wavelengths are X's column names, or else `wavelengths`."""

    _of_classes = False

    def _note_target(self, data: TrainingData, y: NDArray[Any]) -> None:
        if data.target.classes:
            raise InputError(f"y holds classes, such as {data.target.classes[0]!r}; use SpectralClassifier")

    def predict(self, X: ArrayLike) -> Floats:
        """A value for every row. Only a bundle doubts or refuses a spectrum."""
        return self._scores(X)[:, 0]


class SpectralClassifier(ClassifierMixin, _Spectral):  # type: ignore[misc]
    """Any method, for classes. The wavelengths are X's column names, or else `wavelengths`."""

    _of_classes = True

    def _note_target(self, data: TrainingData, y: NDArray[Any]) -> None:
        cells = data.dataset.column(data.target.name)
        labels = y[[cells.index(name) for name in data.target.classes]]
        # scikit-learn sorts the classes, and the model has an order of its own.
        self._order = np.argsort(labels)
        self.classes_ = labels[self._order]

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The likeliest class of every row. Only a bundle doubts or refuses a spectrum."""
        best = self._scores(X)[:, self._order].argmax(axis=1)
        return np.asarray(self.classes_[best])

    def decision_function(self, X: ArrayLike) -> Floats:
        """A score for each of `classes_`; of two, by how much the second leads."""
        scores = self._scores(X)[:, self._order]
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Calibrated on out-of-fold scores, so the first call runs `validated`."""
        rule = self.validated().model.bundle.rule
        assert isinstance(rule, ClassSet)
        return softmax(self._scores(X)[:, self._order] * rule.sharpness[0])
