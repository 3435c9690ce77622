"""From a path to its bytes or text, whether or not the file is gzipped."""

import gzip
import re
from pathlib import Path
from typing import IO, Any, cast

from foldviz.core.errors import InputError

DELIMITED_SUFFIXES = (".csv", ".tsv", ".txt")
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
ARROW_SUFFIXES = (".parquet", ".arrow", ".feather")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
TABLE_SUFFIXES = (*DELIMITED_SUFFIXES, *JSON_SUFFIXES, *ARROW_SUFFIXES, *WORKBOOK_SUFFIXES)
TORCH_SUFFIXES = (".pt", ".pth", ".bin", ".ckpt")
HDF5_SUFFIXES = (".h5", ".hdf5", ".hdf")
ARRAY_SUFFIXES = (".npy", ".npz", ".safetensors", *TORCH_SUFFIXES, *HDF5_SUFFIXES)
# In order of preference. Offered more code pages, the detector reads a short "café" as Urdu.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_GARBLED = 0.9  # Russian read as Windows-1252 scores 0.96, and dense French 0.4


def suffix_of(path: Path) -> str:
    """`.csv` for both `rows.CSV` and `rows.csv.gz`."""
    return _unpacked(path).suffix.lower()


def stem_of(path: Path) -> str:
    return _unpacked(path).stem


def _unpacked(path: Path) -> Path:
    return Path(path.stem) if path.suffix.lower() in (".gz", ".gzip") else path


def is_gzipped(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


def opened(path: Path) -> IO[bytes]:
    return cast(IO[bytes], gzip.open(path)) if is_gzipped(path) else path.open("rb")


def decoded(content: bytes) -> Any:
    """The bytes as charset-normalizer reads them, or None if they are not text."""
    from charset_normalizer import from_bytes

    matches = from_bytes(
        content, cp_isolation=_ENCODINGS, threshold=1e9, preemptive_behaviour=False
    )
    likely = [match for match in matches if match.encoding == "utf_8" or match.chaos < _GARBLED]
    return min(likely, key=lambda match: _ENCODINGS.index(match.encoding), default=None)


def read_text(path: Path) -> tuple[str, list[str]]:
    """The text as it is written, and a note if its encoding had to be guessed."""
    with opened(path) as file:
        match = decoded(file.read())
    advice = 'Save it as UTF-8 (in Excel, "CSV UTF-8")'
    if match is None or "\0" in (text := str(match))[:4]:
        raise InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. {advice}.")
    notes = []
    if match.encoding == "cp1252":
        notes.append(f"{path.name} is read as Windows-1252. {advice} if its letters look wrong.")
    return text.lstrip("\ufeff"), notes


def without_fence(text: str) -> str:
    """Blank out the Markdown fence around a pasted table. Its lines keep their numbers."""
    if not text.startswith("```"):
        return text
    return re.sub(r"\A[^\r\n]*|(?<=[\r\n])```\s*\Z", "", text)


def with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
