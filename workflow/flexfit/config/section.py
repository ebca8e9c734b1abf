"""What all sections of the config share, and how YAML becomes one."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, get_args

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from flexfit.config.messages import describe
from flexfit.errors import FlexfitError, suggest

MOST_BYTES = 2_000_000
MOST_DEPTH = 20
MOST_VALUES = 100_000
MOST_FAULTS = 100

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
            faults = dict.fromkeys(describe(error.errors()[:MOST_FAULTS], given))
            raise FlexfitError(*(f"{source}: {fault}" for fault in faults)) from None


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


def _check_extent(content: bytes) -> None:
    """Refuse YAML that is too deep or, with its aliases written out, too large to be meant."""
    total, sizes = 0, dict[str | None, int]()
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(content, _TextLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
            sizes[event.anchor] = MOST_VALUES  # an alias within its own anchor never ends
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = total - before
        total += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if len(opened) > MOST_DEPTH or total > MOST_VALUES:
            raise yaml.YAMLError(
                f"line {event.start_mark.line + 1 if event.start_mark else 1}: the limit is "
                f"{MOST_DEPTH} levels of nesting and {MOST_VALUES:,} values, counting all that "
                "each alias repeats."
            )


def read_yaml(path: Path) -> dict[str, Any]:
    """The mapping in a YAML file, with every scalar as text for the section to convert."""
    try:
        with path.open("rb") as stream:
            if len(start := stream.read(MOST_BYTES + 1)) > MOST_BYTES:
                raise yaml.YAMLError(f"the limit is {MOST_BYTES:,} bytes. Is this a config?")
        _check_extent(start)
        content = yaml.load(start, _TextLoader)
    except OSError as error:
        raise FlexfitError(f"{path}: {error.strerror}.") from None
    except yaml.YAMLError as error:
        text = str(error).replace('in "<byte string>", ', "at ")
        if b"\t" in start or "\N{NO-BREAK SPACE}".encode() in start:
            text += "\nThe file has tabs or non-breaking spaces. Type plain spaces in their place."
        raise FlexfitError(f"{path}: {text}") from None
    if not isinstance(content, dict):
        raise FlexfitError(f"{path}: expected lines of the form `key: value`.")
    return content


def read_overrides(parsed: dict[str, Any], typed: Iterable[str] = ()) -> dict[str, Any]:
    """Snakemake's `--config` values, as a config file would give them.

    Snakemake leaves `null` as a word, and makes 7 of a folder called `007`. So numbers are taken
    from the `key=value` entries as they were `typed`.
    """
    texts = dict(entry.partition("=")[::2] for entry in typed)

    def convert(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: convert(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [convert(inner) for inner in value]
        return None if value in ("null", "Null", "NULL", "~") else value

    return {
        key: texts.get(key, str(value)) if type(value) in (int, float) else convert(value)
        for key, value in parsed.items()
    }
