"""Whether a window can open here. Qt aborts the process when it cannot, so this looks first."""

import ctypes
import os
import sys
from importlib import import_module
from pathlib import Path

lazy from PySide6.QtCore import QLibraryInfo

#: The system libraries that Qt needs under X11, with their packages in Debian and in Fedora.
LIBRARIES = {
    "libEGL.so.1": ("libegl1", "libglvnd-egl"),
    "libGL.so.1": ("libgl1", "libglvnd-glx"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig"),
    "libX11-xcb.so.1": ("libx11-xcb1", "libX11-xcb"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11"),
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm"),
    "libxcb-image.so.0": ("libxcb-image0", "xcb-util-image"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms"),
    "libxcb-randr.so.0": ("libxcb-randr0", "libxcb"),
    "libxcb-render-util.so.0": ("libxcb-render-util0", "xcb-util-renderutil"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb"),
    "libxcb-sync.so.1": ("libxcb-sync1", "libxcb"),
    "libxcb-util.so.1": ("libxcb-util1", "xcb-util"),
    "libxcb-xfixes.so.0": ("libxcb-xfixes0", "libxcb"),
    "libxcb-xkb.so.1": ("libxcb-xkb1", "libxcb"),
}
NO_DISPLAY = "there is no display here (over ssh, log in with ssh -X)"


def invisible() -> bool:
    """Whether Qt has been told to draw where nobody can see."""
    return os.environ.get("QT_QPA_PLATFORM", "").startswith(("offscreen", "minimal"))


def obstacle() -> str:
    """Why no window can open, and what to do about it; empty if one can."""
    platform = os.environ.get("QT_QPA_PLATFORM", "")
    wayland = not platform and os.environ.get("WAYLAND_DISPLAY")
    x11 = sys.platform == "linux" and platform in ("", "xcb") and not wayland
    if x11 and not os.environ.get("DISPLAY"):
        return NO_DISPLAY
    try:
        import_module("PySide6.QtWidgets")
        if x11:
            plugins = Path(QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath))
            ctypes.CDLL(str(plugins / "platforms" / "libqxcb.so"))
    except (ImportError, OSError) as error:
        return _advice(error)
    if x11 and not _x_server_answers():
        return f"the display {os.environ['DISPLAY']} does not answer"
    return ""


def _advice(error: Exception) -> str:
    lacking = [
        names
        for library, names in LIBRARIES.items()
        if library in str(error) or not _loads(library)
    ]
    if not lacking or sys.platform != "linux":
        return f"Qt cannot be loaded ({error})"
    debian, fedora = (" ".join(dict.fromkeys(names)) for names in zip(*lacking, strict=True))
    return (
        f"Qt lacks a system library ({error}). Install it with\n"
        f"    sudo apt install {debian}    # Debian, Ubuntu\n"
        f"    sudo dnf install {fedora}    # Fedora, RHEL"
    )


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _x_server_answers() -> bool:
    # The connection stays open: an X server resets when its last client leaves, and Qt is next.
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    return not xcb.xcb_connection_has_error(ctypes.c_void_p(xcb.xcb_connect(None, None)))
