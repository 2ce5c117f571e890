"""The stages of a run, each one function that takes and returns a small reference to stored data."""
