"""PLS, ridge regression, sample splits and wavelength selection, in NumPy alone."""
