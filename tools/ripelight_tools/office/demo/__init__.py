"""A simulated season, to try the office on."""
