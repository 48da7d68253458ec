"""The stages of a build, one to a file. `pipelines.build` runs them in order."""
