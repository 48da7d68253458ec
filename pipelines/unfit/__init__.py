"""Recognises problems that are unfit for RL, such as proofs and questions with several parts."""
