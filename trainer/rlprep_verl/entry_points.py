"""The functions that installed packages register for us."""


def registered(group: str) -> dict[str, set[str]]:
    """For each name in the group, every `module:function` that is registered under it."""
    from importlib.metadata import entry_points  # Slow to import, and seldom needed.

    targets: dict[str, set[str]] = {}
    for entry in entry_points(group=group):
        targets.setdefault(entry.name, set()).add(f"{entry.module}:{entry.attr}")
    return targets
