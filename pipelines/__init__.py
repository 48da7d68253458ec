"""The data work. `rlprep.pipelines.build` is the place to start reading."""
