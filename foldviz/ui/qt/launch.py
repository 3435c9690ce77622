"""Starting the window, or saying in a sentence why it cannot start."""

import ctypes
import gc
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from foldviz.core.errors import InputError
from foldviz.options import Options
from foldviz.questions.base_study import can_be_sent
from foldviz.session.runners import ProcessRunner
from foldviz.sources import check_options
from foldviz.study import Study, prepared
from foldviz.ui.surroundings import has_display, ipython_shell

_WITHOUT_A_WINDOW = "foldviz audit, figure, report and save work without one."
_INSTALL = (
    "On Debian or Ubuntu: sudo apt-get install libgl1 libegl1 libgl1-mesa-dri libxcb-cursor0 "
    "libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 libxcb-image0 libxcb-render-util0 "
    "libxkbcommon-x11-0 libdbus-1-3"
)
_open_windows: list[Any] = []


def launch(source: Study | Options, block: bool | None = None, may_run_models: bool = True) -> Any:
    """Unless this process `may_run_models` itself, only its workers do, and it starts sooner."""
    if not isinstance(source, Study):
        check_options(source)
    if not has_display():
        raise InputError(f"There is no display to open a window on; {_WITHOUT_A_WINDOW}")
    worker = ProcessRunner()
    worker.start()  # it loads on another core while Qt and VTK load on this one
    shell = ipython_shell()
    if isinstance(source, Study):
        prepared(source)
    if may_run_models:
        load_triton_first()
    try:
        with _sparing_the_collector():
            application = _application()
            from foldviz.ui.qt.window import Window
    except (ImportError, InputError) as error:
        worker.kill()
        raise InputError(f"The window cannot start: {error}. {_INSTALL}") from error
    window = Window(worker)
    if isinstance(source, Study):
        window.session.open(source)
    else:
        window.files.open(source)
    window.tour.offer()
    window.show()
    _open_windows[:] = [*(other for other in _open_windows if other.isVisible()), window]
    if block is None and shell is not None:
        shell.enable_gui("qt")
    elif block is not False:
        usual = signal.signal(signal.SIGINT, signal.SIG_DFL)  # Qt's loop would ignore Ctrl-C
        # With the heavy work in other processes, idle BLAS threads would only spin on a core.
        works_here = isinstance(source, Study) and not can_be_sent(source)
        with threadpool_limits(None if works_here else 1, "blas"):
            application.exec()
        signal.signal(signal.SIGINT, usual)
    return window


def load_triton_first() -> None:
    """Triton comes with torch's CUDA build, and is imported when a model first loads. It holds its
    own LLVM, and crashes the process if software OpenGL has loaded the system's before it."""
    spec = find_spec("triton")
    if spec and spec.origin:
        for library in Path(spec.origin).parent.glob("_C/libtriton*.so"):
            ctypes.CDLL(library)  # far quicker than to import all of it


@contextmanager
def _sparing_the_collector() -> Iterator[None]:
    """Libraries' objects live for ever. Scanning them slows the start, and later stalls the window
    for a fifth of a second at a time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not _open_windows:  # only once, or closed windows would be kept for ever too
            gc.freeze()
        if enabled:
            gc.enable()


def _application() -> Any:
    os.environ.setdefault("QT_API", "pyside6")
    from PySide6.QtCore import QtMsgType, qInstallMessageHandler
    from PySide6.QtGui import QOpenGLContext, QSurfaceFormat
    from PySide6.QtWidgets import QApplication

    def instead_of_aborting(kind: QtMsgType, *_: Any) -> None:
        if kind == QtMsgType.QtFatalMsg:
            problem = "The display cannot be reached, or a system library is missing."
            print(f"foldviz: {problem} {_INSTALL}", file=sys.stderr, flush=True)
            os._exit(2)

    if QApplication.instance() is not None:
        return QApplication.instance()
    usual = qInstallMessageHandler(instead_of_aborting)
    application = QApplication(["foldviz"])
    application.setStyle("Fusion")
    wanted = QSurfaceFormat()
    context = QOpenGLContext()
    wanted.setVersion(3, 2)
    wanted.setProfile(QSurfaceFormat.OpenGLContextProfile.CoreProfile)
    context.setFormat(wanted)
    made = context.create()
    usable = made and (context.format().majorVersion(), context.format().minorVersion()) >= (3, 2)
    qInstallMessageHandler(usual)
    if not usable:
        raise InputError(f"this display has no OpenGL 3.2 ({_WITHOUT_A_WINDOW[:-1]})")
    return application
