"""The local Prefect server and what else needs Prefect."""
