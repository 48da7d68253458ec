"""Reading a run's rollouts, and joining them to the rows that they came from."""
