"""The Jinja environment that the stored report and the browser share."""

from importlib.resources import files

from jinja2 import BaseLoader, ChoiceLoader, Environment, PackageLoader, StrictUndefined

from rlprep.pipelines.errors import visible
from rlprep.pipelines.report.cells import code_tests, cut, indented
from rlprep.pipelines.report.differences import differences
from rlprep.pipelines.report.typeset import plain, prose, typeset, typeset_answer


def environment(*more_loaders: BaseLoader) -> Environment:
    """An environment that escapes every value. It finds the report's templates last."""
    made = Environment(
        loader=ChoiceLoader([*more_loaders, PackageLoader(__package__)]),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_visible,
        optimized=False,  # Folding constants takes a build longer than it saves.
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    texts = (cut, differences, plain, prose, typeset, typeset_answer)
    made.filters |= {each.__name__: each for each in (*texts, code_tests, indented, share)}
    made.filters |= {"number": "{:,}".format, "extent": _extent, "iterator": iter}
    made.globals["most_tests"] = 20
    return made


def stylesheet() -> str:
    """The text of `report.css`, which the browser's own styles extend."""
    return (files(__package__) / "templates" / "report.css").read_text("utf-8")


def share(part: int, whole: int) -> str:
    """A percentage that is never rounded to 0% or 100%."""
    text = f"{part / (whole or 1):.1%}"
    if 0 < part < whole:
        return {"0.0%": "<0.1%", "100.0%": ">99.9%"}.get(text, text)
    return text.replace(".0", "")


def _visible(value: object) -> object:
    # Markup is a subclass of `str`, and is the templates' own.
    return visible(value.replace("\r\n", "\n")) if type(value) is str else value


def _extent(part: float, whole: float) -> str:
    """A share, written as an SVG length."""
    return f"{part / (whole or 1):.2%}"
