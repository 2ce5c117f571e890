"""The skill agent: route, render the prompt, call the model, run tools, validate."""
