"""HMMT of November 2025, as MathArena transcribed it."""

from rlprep.pipelines.sources._maths import matharena

SOURCE = matharena("hmmt_nov_2025", "A benchmark of 30 competition problems")
