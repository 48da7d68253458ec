"""The words that announce an answer, in languages other than English."""

ANNOUNCEMENT = r"答案[是为:\uff1a]"
"""A pattern, without capturing groups, that ends where the answer begins."""
