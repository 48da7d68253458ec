"""The labels of a choice's options: A to Z, then AA to ZZ."""

from string import ascii_uppercase

LABELS = (*ascii_uppercase, *(a + b for a in ascii_uppercase for b in ascii_uppercase))
PLACES = {label: place for place, label in enumerate(LABELS)}
