"""Finding or starting the Prefect server that a flow runs on."""
