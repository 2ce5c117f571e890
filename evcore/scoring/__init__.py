"""Scorers, descriptors and judges."""
