"""`rlprep serve`: a supervisor, with a Prefect server and a runner as its two children."""
