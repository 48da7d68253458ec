"""The scorers that a row may name on this machine."""

from importlib.metadata import entry_points

from rlprep_verl.registry import BUILT_IN, ENTRY_POINTS, MODEL, STOCK

SCORERS = (*BUILT_IN, STOCK, MODEL)


def is_installed(scorer: str) -> bool:
    return scorer in SCORERS or scorer in entry_points(group=ENTRY_POINTS).names
