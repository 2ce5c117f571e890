"""One async chat interface to model servers, with retry, pacing, record and replay around it."""
