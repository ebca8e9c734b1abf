"""The results folder. flexfit replaces or removes only files that are still as it wrote them."""

import json
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from pathlib import Path

from filelock import FileLock

from flexfit.errors import FlexfitError
from flexfit.files import PARTIAL, file_digest, written_whole

FOLDERS = ("tables", "figures", "fits", "regressors")
REPORT = ("report.html", "config.used.yaml", "references.bib")  # 0.2.0 wrote the first two
LEDGER = "written-by-flexfit.json"
OUT_OF_DATE = '<p id="out-of-date" class="banner caution"><strong>Out of date.</strong>'


@dataclass(frozen=True)
class Ledger:
    """What flexfit wrote. It lies outside work/, which users may delete."""

    files: dict[str, list[str]] = field(default_factory=dict)
    """Each file's SHA-256. While a file is being replaced, it has both the old and the new."""
    plan: str = ""
    """The key of the plan that these files belong to, or none if they are out of date."""
    edition: str = ""
    """Names the receipts of the jobs that wrote them."""
    cautions: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Results:
    folder: Path

    def ledger(self) -> Ledger:
        if not (path := self.folder / LEDGER).exists():
            return Ledger(self._receipted())
        try:
            return Ledger(**json.loads(path.read_bytes()))
        except ValueError, TypeError:
            raise FlexfitError(
                f"{path} is damaged, so flexfit cannot tell its own files from yours. "
                "Set `results` to another folder, or empty this one but for work/."
            ) from None

    def _receipted(self) -> dict[str, list[str]]:
        """What 0.2.0 wrote. Its receipts hold no checksums, so a newer file counts as edited."""
        files = {}
        for kind in ("published", "outdated", "manifest"):
            for receipt in self.folder.glob(f"work/{kind}-{'[0-9a-f]' * 16}.json"):
                with suppress(ValueError):  # a damaged receipt vouches for nothing
                    said = json.loads(receipt.read_bytes())
                    names = [f"tables/{name}" for name in said.get("checked_tables", [])]
                    names += [*said["files"], *REPORT[:2]] if "files" in said else []
                    latest = receipt.stat().st_mtime + 2  # copying a folder shuffles its dates
                    for name in names:
                        path = self.folder / name
                        if path.is_file() and path.stat().st_mtime <= latest:
                            files[name] = [file_digest(path)]
                        files.setdefault(name, [])
        return files

    def refuse_inputs(self, inputs: Iterable[Path]) -> None:
        """Neither an input nor a link to one may lie among the results."""
        owned = {(self.folder / name).resolve() for name in (*FOLDERS, "work")}
        for path in inputs:
            for place in (path.parent.resolve() / path.name, path.resolve()):
                if not owned.isdisjoint(place.parents):
                    raise FlexfitError(
                        f"The input {path} lies in {place.parent}, and flexfit writes its results "
                        "there. Set `results` to another folder, or narrow the file pattern."
                    )

    def refuse_others_files(self, names: Iterable[str]) -> None:
        """Raise if one of these, or of the files written earlier, is not as flexfit wrote it."""
        written = self.ledger().files
        others = [name for name in sorted({*names, *written}) if self._is_others(name, written)]
        if others:
            more = f" and {len(others) - 8} more" if len(others) > 8 else ""
            raise FlexfitError(
                f"{self.folder} holds {', '.join(others[:8])}{more}, which flexfit did not write, "
                "or which changed after it wrote them. It will not write over them. Move or "
                "delete them, or set `results` to another folder."
            )

    def _is_others(self, name: str, written: dict[str, list[str]]) -> bool:
        path = self.folder / name
        if path.is_file():
            return name not in written or file_digest(path) not in written[name]
        return path.exists(follow_symlinks=False)

    def edition(self, plan: str) -> str | None:
        """That of the files, if they belong to this plan and none has been deleted."""
        ledger = self.ledger()
        whole = ledger.plan == plan and all((self.folder / name).exists() for name in ledger.files)
        return ledger.edition if whole else None

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """An empty folder to write in and then `publish`. One process has it at a time."""
        root = self.folder / "work" / ".flexfit-staging"
        with FileLock(f"{root}.lock"):
            shutil.rmtree(root, ignore_errors=True)  # of a run that was killed
            root.mkdir()
            with tempfile.TemporaryDirectory(dir=root) as staged:
                yield Path(staged)

    def publish(self, staged: Path, record: Ledger, sparing: Iterable[str] = ()) -> None:
        """Put the staged files in place of all earlier ones but those spared."""
        paths = (path for path in sorted(staged.rglob("*")) if path.is_file())
        new = {path.relative_to(staged).as_posix(): [file_digest(path)] for path in paths}
        self.refuse_others_files(new)
        old = self.ledger().files
        kept = {name: old[name] for name in sparing if name in old}
        # First, so that whichever version a killed run leaves is known to be flexfit's.
        self._record(Ledger({name: old.get(name, []) + new.get(name, []) for name in old | new}))
        for name in old.keys() - new.keys() - kept.keys():
            remove(self.folder / name, self.folder)
        patterns = [".partial-*", *(f"{folder}/**/.partial-*" for folder in FOLDERS)]
        for path in [path for pattern in patterns for path in self.folder.glob(pattern)]:
            if PARTIAL.fullmatch(path.name):
                remove(path, self.folder)
        for name in sorted(new, key=lambda name: name in REPORT):
            with written_whole(self.folder / name) as partial:
                shutil.move(staged / name, partial)
        present = {name: sums for name, sums in kept.items() if (self.folder / name).exists()}
        self._record(replace(record, files=present | new))

    def mark_out_of_date(self) -> None:
        """Say so at the top of the report, if flexfit wrote one."""
        if not (report := self.folder / "report.html").is_file():
            return
        if self._is_others(report.name, self.ledger().files):
            return
        with self.staging():
            page, files = report.read_text("utf-8"), self.ledger().files
            if OUT_OF_DATE in page:
                return self._record(Ledger(files))
            banner = (
                f"{OUT_OF_DATE} A later run, begun on {datetime.now():%Y-%m-%d at %H:%M}, has not "
                "replaced this report. It may not match the present data and config.</p>"
            )
            with written_whole(report) as partial:
                partial.write_text(re.sub("<main.*?>", rf"\g<0>{banner}", page, count=1), "utf-8")
                sums = [*files[report.name], file_digest(partial)]
                self._record(Ledger(files | {report.name: sums}))

    def _record(self, ledger: Ledger) -> None:
        with written_whole(self.folder / LEDGER) as partial:
            partial.write_text(json.dumps(asdict(ledger), indent=1))


def remove(path: Path, root: Path) -> None:
    """With the folders below `root` that it leaves empty, whose names can be participants' IDs."""
    path.unlink(missing_ok=True)
    with suppress(OSError):
        for folder in path.relative_to(root).parents[:-1]:
            (root / folder).rmdir()
