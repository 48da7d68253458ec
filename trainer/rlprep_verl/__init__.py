"""The code that runs inside verl."""
