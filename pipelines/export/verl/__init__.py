"""The Hydra overrides that train verl on releases."""
