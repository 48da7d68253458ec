"""The stages of a build, one to a file. `rlprep.pipelines.build` runs them in order."""
