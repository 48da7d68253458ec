"""Checks that a separately installed rlprep-verl is the one that this rlprep was written for."""

from importlib.util import find_spec
from pathlib import Path


def check_trainer_version() -> None:
    """Another version could accept rows here that it would score differently in training."""
    spec = find_spec("rlprep_verl")
    package = Path(__file__).parent
    own_copies = (
        package.parent / "rlprep_verl.py",
        package / "_bundled/rlprep_verl/__init__.py",
        package.parent.parent / "trainer/rlprep_verl/__init__.py",
    )
    if not spec or not spec.origin or Path(spec.origin) in own_copies:
        return
    from importlib.metadata import PackageNotFoundError, version  # Slow to import.

    try:
        ours, theirs = version("rlprep"), version("rlprep-verl")
    except PackageNotFoundError:
        return
    if ours != theirs:
        raise ImportError(
            f"rlprep {ours} can't use the installed rlprep-verl {theirs}. Install both from the "
            "same checkout, or run `pip uninstall rlprep-verl`: rlprep has a copy of its own."
        )
