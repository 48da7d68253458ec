"""The data work. `pipelines.build` is the place to start reading."""
