"""The part of a response that counts."""


def answering_part(response: str, question: str) -> str:
    """The text in which the built-in scorers look for the answer. It is empty if nothing counts."""
    return response.rpartition("</think>")[2]
