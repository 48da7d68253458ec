"""From a release to a training run, and back."""
