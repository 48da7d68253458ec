"""What every group of a recipe's keys has in common."""

from pydantic import BaseModel, ConfigDict


class RecipeModel(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        defer_build=True,  # Most of these classes are only ever base classes.
        extra="forbid",
        hide_input_in_errors=True,
        use_attribute_docstrings=True,
        validate_by_name=True,
        serialize_by_alias=True,
    )

    def given(self, *names: str) -> list[str]:
        """The names, among these, of the fields whose value isn't the default."""
        fields = type(self).model_fields
        return [fields[n].alias or n for n in names if getattr(self, n) != fields[n].default]
