"""Running a build's tasks on a Ray cluster. Only `address` may be imported without the extra."""
