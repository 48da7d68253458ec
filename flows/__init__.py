"""The ways to start work: the Prefect flow and the command line."""
