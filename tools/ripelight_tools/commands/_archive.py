"""The device's commands find this through the entry point, to read a collector's database."""

from ripelight_tools.fleet.archive import CollectorArchive

__all__ = ["CollectorArchive"]
