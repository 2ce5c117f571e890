"""The Evidently report, the dashboard's workspace, and pushing to a server."""
