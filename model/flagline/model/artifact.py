"""A trained model as a plain folder: a manifest, the files it needs, and their checksums."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Self

from flagline.model.calibration import Calibration
from flagline.model.errors import ArtifactError

FORMAT_VERSION = 1
BUNDLED = Path(__file__).with_name("bundled")
OWN_ARCHITECTURE = "cnn"  # the others are published systems

MANIFEST_FILE = "manifest.json"
CHECKSUMS_FILE = "SHA256SUMS"
CNN_FILE = "cnn.safetensors"
SECOND_LOOK_FILE = "second-look.safetensors"
CARD_FILE = "README.md"

_MODES = ("fast", "default")


@dataclass(frozen=True)
class Artifact:
    architecture: str
    files: Mapping[str, bytes]  # tokenizer, weights and card, by name
    fast: Calibration
    default: Calibration | None = None  # None where there is no second look
    gate: float = 0.0  # the CNN logit from which a sentence gets a second look
    offensive_threshold: float = 0.5

    @classmethod
    def read(cls, folder: Path | str) -> Self:
        return cls.read_with(lambda name: Path(folder, name).read_bytes(), where=str(folder))

    @classmethod
    def read_with(cls, read_file: Callable[[str], bytes], where: str) -> Self:
        try:
            manifest = json.loads(read_file(MANIFEST_FILE))
            _check_format(manifest.pop("format_version"), where)
            files = _read_checked([MANIFEST_FILE, *manifest.pop("files")], read_file, where)
            del files[MANIFEST_FILE]
            modes = {mode: manifest[mode] and Calibration(**manifest[mode]) for mode in _MODES}
            return cls(files=files, **manifest | modes)
        except OSError as error:
            raise ArtifactError(f"{where} is not a whole artifact: {error}") from error
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise ArtifactError(
                f"the artifact in {where} is damaged: {MANIFEST_FILE} or {CHECKSUMS_FILE} "
                f"cannot be read ({error!r}); copy it again"
            ) from error

    @cached_property
    def all_files(self) -> dict[str, bytes]:
        """Everything that the folder holds."""
        described = {field.name: getattr(self, field.name) for field in fields(self)}
        manifest = {"format_version": FORMAT_VERSION, **described, "files": sorted(self.files)}
        text = json.dumps(manifest, indent=2, default=asdict) + "\n"
        files = {**self.files, MANIFEST_FILE: text.encode()}
        checksums = "".join(f"{_sha256(files[name])}  {name}\n" for name in sorted(files))
        return files | {CHECKSUMS_FILE: checksums.encode()}

    @property
    def version(self) -> str:
        """Derived from the content, so two artifacts with one version are the same."""
        return _version_of(self.all_files[CHECKSUMS_FILE])

    def write(self, folder: Path | str) -> None:
        """Write beside `folder`, then move into place: a reader never sees half an artifact."""
        folder = Path(folder).resolve()
        check_replaceable(folder)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=f".{folder.name}-", dir=folder.parent) as scratch:
            staged = Path(scratch, "new")
            if folder.exists():  # what a user keeps beside the artifact stays
                shutil.copytree(folder, staged, ignore=lambda *_: _listed_in(folder))
            staged.mkdir(exist_ok=True)
            for name, content in self.all_files.items():
                (staged / name).write_bytes(content)
            if folder.exists():
                folder.rename(Path(scratch, "old"))
            staged.rename(folder)


def version_in(folder: Path) -> str:
    """Of the artifact there, without reading its weights."""
    return _version_of((folder / CHECKSUMS_FILE).read_bytes())


def _version_of(checksums: bytes) -> str:
    return _sha256(checksums)[:12]


def check_replaceable(folder: Path) -> None:
    """An artifact may only go where there is nothing, or another artifact."""
    if not folder.exists() or (folder / CHECKSUMS_FILE).exists():
        return
    if not folder.is_dir() or any(folder.iterdir()):
        raise ArtifactError(f"{folder} exists and is not an artifact; choose a new or empty folder")


def _check_format(version: int, where: str) -> None:
    if version > FORMAT_VERSION:
        raise ArtifactError(
            f"the artifact in {where} has format version {version}, newer than the "
            f"{FORMAT_VERSION} that this flagline reads; upgrade flagline"
        )


def _read_checked(
    names: list[str], read_file: Callable[[str], bytes], where: str
) -> dict[str, bytes]:
    lines = read_file(CHECKSUMS_FILE).decode().splitlines()
    checksums = {name: checksum for checksum, name in map(str.split, lines)}
    files = {}
    for name in names:
        if name != Path(name).name:  # or writing the artifact again would leave its folder
            raise ValueError(name)
        files[name] = read_file(name)
        if _sha256(files[name]) != checksums[name]:
            raise ArtifactError(
                f"the artifact in {where} is damaged: {name} does not match its checksum; "
                "copy it again"
            )
    return files


def _listed_in(folder: Path) -> list[str]:
    checksums = folder / CHECKSUMS_FILE
    return checksums.read_text(errors="replace").split() if checksums.exists() else []


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
