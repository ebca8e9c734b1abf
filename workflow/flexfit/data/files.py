"""Which files a pattern names. Imports little, since every parse of the Snakefile calls it."""

import glob
import re
from pathlib import Path
from unicodedata import normalize

from flexfit.config.data import Data
from flexfit.errors import FlexfitError

_FIELD = r"\{(?P<field>[^\W\d]\w*)(?:,(?P<form>(?:[^{}]|\{[\d,]+\})+))?\}"
_WILDCARD = r"\*\*/|\*+|\?"
_CHARACTER_SET = r"\[[^\]/]+\]"


def input_files(data: Data) -> list[Path]:
    """Every file that the cohort is read from."""
    tables = [data.participants.expanduser()] if data.participants else []
    return list(dict.fromkeys([*find_files(data.trials), *tables]))


def find_files(pattern: str | Path) -> dict[Path, dict[str, str]]:
    """The files that a path, glob or `{field}` pattern names, in order, with their fields."""
    path = Path(pattern).expanduser()
    if path.is_file():
        return {path: {}}
    if path.is_dir():
        raise FlexfitError(f"{path} is a folder. Name its files, as in {path}/{{participant}}.csv.")
    # Brackets are more often part of a folder's name than a set of characters.
    for wildcards in (_WILDCARD, f"{_WILDCARD}|{_CHARACTER_SET}"):
        if found := _matches(path.as_posix(), wildcards):
            return found
    raise FlexfitError(f"No file matches {pattern}. Relative paths start from {Path.cwd()}.")


def is_litter(path: Path) -> bool:
    """Whether Office or macOS left this file beside a real one."""
    return path.name.startswith(("~$", ".~lock.", "._", ".DS_Store")) or "__MACOSX" in path.parts


def _matches(pattern: str, wildcards: str) -> dict[Path, dict[str, str]]:
    search, shortest = _translate(pattern, wildcards, "[^/]+?")
    _, longest = _translate(pattern, wildcards, "[^/]+")
    found = {}
    for name in sorted(set(glob.glob(search, recursive=True))):  # noqa: PTH207 (may be absolute)
        path = Path(name)
        match, rival = shortest.fullmatch(name), longest.fullmatch(name)
        if not (match and rival) or is_litter(path) or path.is_dir():
            continue
        fields = match.groupdict()
        if len(fields) > 1 and fields != rival.groupdict():
            raise FlexfitError(
                f"{path} fits {pattern} both as {fields} and as {rival.groupdict()}. Give a field "
                f"a regular expression, as in {{{list(fields)[-1]},[^_]+}}."
            )
        # macOS stores an accent in a file name apart from its letter.
        found[path] = {field: normalize("NFC", value) for field, value in fields.items()}
    return found


def _translate(pattern: str, wildcards: str, any_field: str) -> tuple[str, re.Pattern[str]]:
    """A glob that finds the candidates, and a regular expression that reads their fields."""
    search, expression, seen = "", "", set()
    fixed_folders = re.split(f"{_FIELD}|{wildcards}", pattern)[0].rfind("/")
    for token in re.finditer(f"{_FIELD}|(?P<wildcard>{wildcards})|.", pattern):
        text, field = token[0], token["field"]
        if field:
            search += "?*"
            form = token["form"] or any_field
            expression += f"(?P={field})" if field in seen else f"(?P<{field}>{form})"
            seen.add(field)
        elif token["wildcard"]:
            search += text
            expression += {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*"}.get(text, "[^/]")
        elif text.isascii() and text.isalpha() and token.start() > fixed_folders:
            # A file saved as .CSV among .csv would otherwise drop out unseen.
            search += (either := f"[{text.lower()}{text.upper()}]")
            expression += either
        else:
            search += glob.escape(text)
            expression += re.escape(text)
    try:
        return search, re.compile(expression)
    except re.error as error:
        raise FlexfitError(f"{pattern}: a field's regular expression is wrong ({error}).") from None
