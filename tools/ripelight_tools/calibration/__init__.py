"""Keeping a calibration true: validating, adjusting and transferring it, and choosing new samples."""
