"""Builds the self-contained desktop bundle in `dist/foldviz`, for the system that it runs on."""

import os
import shutil
import sys
from importlib.metadata import Distribution, PackageNotFoundError, distribution
from pathlib import Path

import PyInstaller.__main__
from packaging.requirements import Requirement
from PySide6.QtGui import QImageReader

ROOT = Path(__file__).resolve().parents[1]
BUILD, BUNDLE = ROOT / "build", ROOT / "dist" / "foldviz"
ICON = ROOT / "resources" / "icons" / "foldviz.svg"
# These import their own parts by name, which PyInstaller cannot follow.
WHOLE = ("foldviz", "pyvista", "sentence_transformers", "peft", "kernels")
EXTRAS = ("peft", "h5py", "imageio-ffmpeg")
HIDDEN = ("vtkmodules.all", "matplotlib.backends.backend_svg", "matplotlib.backends.backend_pdf")
LEFT_OUT = (
    "tkinter",
    "pytest",
    "mypy",
    "IPython",
    "dask",
    "distributed",
    "nnsight",
    "pandas",
    "anywidget",
)


def dependencies(name: str, found: dict[str, Distribution]) -> dict[str, Distribution]:
    try:
        package = distribution(name)
    except PackageNotFoundError:
        return found
    if package.name not in found:
        found[package.name] = package
        for needed in map(Requirement, package.requires or ()):
            if needed.marker is None or needed.marker.evaluate({"extra": ""}):
                dependencies(needed.name, found)
    return found


def licence_texts(package: Distribution) -> str:
    metadata, marks = package.metadata, ("licen", "copying", "notice")
    files = [
        file
        for file in package.files or ()
        if file.name.lower().startswith(marks) and file.suffix not in (".py", ".pyc")
    ]
    texts = [Path(file.locate()).read_text(encoding="utf-8", errors="replace") for file in files]
    named = metadata.get("License-Expression") or metadata.get("License") or ""
    return "\n\n".join(["=" * 79, f"{package.name} {package.version}", named, *texts])


def main() -> None:
    # Python's own copy of a library, such as expat, must win over the system's older one.
    libraries = (str(Path(sys.base_prefix, "lib")), os.environ.get("LD_LIBRARY_PATH"))
    os.environ["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, libraries))
    packages: dict[str, Distribution] = {}
    for name in ("foldviz", *EXTRAS):
        dependencies(name, packages)
    BUILD.mkdir(exist_ok=True)
    icon = QImageReader(str(ICON))
    icon.setScaledSize(icon.size() * 8)
    icon.read().save(str(BUILD / "foldviz.png"))
    os.environ["QT_API"] = "pyside6"
    PyInstaller.__main__.run(
        [
            str(ROOT / "foldviz" / "__main__.py"),
            "--name=foldviz",
            "--noconfirm",
            "--log-level=WARN",
            f"--paths={ROOT}",
            f"--workpath={BUILD}",
            f"--specpath={BUILD}",
            f"--distpath={BUNDLE.parent}",
            *([] if sys.platform == "linux" else [f"--icon={BUILD / 'foldviz.png'}"]),
            *(
                f"--add-data={ROOT / name}:foldviz/shipped/{name}"
                for name in ("resources", "models")
            ),
            *(f"--collect-all={name}" for name in WHOLE),
            *(f"--hidden-import={name}" for name in HIDDEN),
            *(f"--exclude-module={name}" for name in LEFT_OUT),
            *(f"--copy-metadata={name}" for name in packages if name != "foldviz"),
        ]
    )
    for file in (ICON, ROOT / "LICENSE", ROOT / "packaging" / "foldviz.desktop"):
        shutil.copy(file, BUNDLE)
    licences = "\n\n".join(
        licence_texts(packages[name]) for name in sorted(packages) if name != "foldviz"
    )
    (BUNDLE / "THIRD-PARTY-LICENCES.txt").write_text(licences, encoding="utf-8")


if __name__ == "__main__":
    main()
