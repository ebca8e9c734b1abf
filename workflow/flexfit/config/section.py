"""What all sections of the config share, and how YAML becomes one."""

from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, get_args

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from flexfit.errors import FlexfitError, suggest

type OneOrMore[T] = Annotated[
    list[T], BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])
]


class Section(BaseModel):
    """A mapping in the config. The docstring under each field is its entry in the reference."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        use_attribute_docstrings=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _suggest_keys(cls, given: Any) -> Any:
        if isinstance(given, dict):
            known = [field.alias or name for name, field in cls.model_fields.items()]
            unknown = [str(key) for key in given if key not in known]
            if unknown:
                raise ValueError(
                    " ".join(f"unknown key {key!r}. {suggest(key, known)}" for key in unknown)
                )
            # A key whose entries are all commented out reads as null, and should mean its default.
            hollow = [
                field.alias or name
                for name, field in cls.model_fields.items()
                if isinstance(field.default, dict | list | Section)
                and type(None) not in get_args(field.annotation)
            ]
            return {
                key: value for key, value in given.items() if value is not None or key not in hollow
            }
        return given

    @classmethod
    def parse(cls, given: Any, source: str) -> Self:
        """Validate `given`, naming `source` and the key in each problem."""
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise FlexfitError(*(_describe(source, p) for p in error.errors())) from None


def _describe(source: str, problem: Any) -> str:
    key = ".".join(str(part) for part in problem["loc"])
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "missing":
        message = "this key is required; add it."
    elif problem["type"] != "value_error":
        message += f" (found {problem['input']!r})."
    return ": ".join(part for part in (source, key, message) if part)


class _TextLoader(yaml.SafeLoader):
    """Leaves scalars as text, so that a group called `no` or an ID `010` survives YAML 1.1."""

    yaml_implicit_resolvers: ClassVar[dict] = {  # type: ignore[misc]
        first: [(tag, form) for tag, form in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"the key {key.value!r} is given twice; keep one",
                    problem_mark=key.start_mark,
                )
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> dict[str, Any]:
    """The mapping in a YAML file, with every scalar as text for the section to convert."""
    try:
        with path.open("rb") as stream:
            content = yaml.load(stream, _TextLoader)
    except (OSError, yaml.YAMLError) as error:
        raise FlexfitError(f"{path}: {error}") from None
    if not isinstance(content, dict):
        raise FlexfitError(f"{path}: expected lines of the form `key: value`.")
    return content
