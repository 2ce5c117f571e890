"""What is under test: a model, the skill agent, an HTTP application or a Python function."""
