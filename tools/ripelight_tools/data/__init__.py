"""Data sets, and what they hold: fruit, targets, groups and folds."""
