"""Lots, growers, fruit and residues."""
