"""Intervals, the paired comparison and the gate, as pure functions."""
