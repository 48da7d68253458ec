"""What runs inside verl: the reward function, and the `grpo_clip` advantage estimator."""

from rlprep_verl.grade import Grade, ScorerError
from rlprep_verl.reward import compute_score

__all__ = ["Grade", "ScorerError", "compute_score"]
