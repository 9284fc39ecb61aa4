"""A private X server without a window manager, and real key presses on it."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager


@contextmanager
def xvfb(size="1920x1080"):
    """Gives the environment for its programs. FileNotFoundError if the tools are lacking."""
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        raise FileNotFoundError("Xvfb and xdotool are not installed")
    command = [
        "Xvfb",
        "-displayfd",
        "1",
        "-screen",
        "0",
        f"{size}x24",
        "-nolisten",
        "tcp",
        "-noreset",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            number = int(server.stdout.readline())
            yield os.environ | {"DISPLAY": f":{number}", "QT_QPA_PLATFORM": "xcb"}
        finally:
            server.terminate()


@contextmanager
def dtvet(env, *words):
    """The command in a process of its own, which is killed at the end if it still runs."""
    command = [sys.executable, "-m", "dtvet", *map(str, words)]
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def xdotool(env, *words):
    done = subprocess.run(["xdotool", *words], env=env, capture_output=True, text=True, timeout=120)
    return done.stdout.strip()


def window_is_up(env):
    """It has the keyboard once it is shown, with no click."""
    return xdotool(env, "getwindowfocus", "getwindowname").endswith("dtvet")
