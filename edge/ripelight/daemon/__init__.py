"""The device process: its wiring, configuration, supervision and `doctor`."""
