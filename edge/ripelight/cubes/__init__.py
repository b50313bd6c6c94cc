"""Arithmetic on hyperspectral cubes."""
