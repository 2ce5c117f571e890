"""Scorers that ask a model, and the probe that checks the model first."""
