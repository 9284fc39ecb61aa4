"""The actions that move about the queue, or that take a star elsewhere."""

from functools import partial

from PySide6.QtCore import QUrl, QUrlQuery
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QApplication, QLineEdit, QWidget

from dtvet.gui.actions import Handlers
from dtvet.gui.dialogs.form import Form
from dtvet.gui.loader import Loader
from dtvet.gui.session import Session
from dtvet.panels import summary

PAGES = ("candidate", "gallery", "overview", "stars", "failures")
EXOFOP = "https://exofop.ipac.caltech.edu/tess/"


def navigation_handlers(session: Session, loader: Loader, window: QWidget) -> Handlers:
    return {
        "next": lambda: session.cursor.step(1),
        "previous": lambda: session.cursor.step(-1),
        "next_unlabelled": session.next_unlabelled,
        "sibling": session.sibling,
        "undo": session.undo,
        "redo": session.redo,
        "find": partial(_find, session, window),
        "unfilter": lambda: session.cursor.change(filter="", cells=None, only=None),
        "show_fa": lambda shown: session.candidates.change(show_fa=shown),
        "select_all": lambda: session.cursor.select(session.cursor.queue.ids),
        "blind": session.set_blind,
        "exofop": partial(open_exofop, session),
        "copy": partial(_copy, session, loader),
        **{f"page_{page}": partial(session.show_page, page) for page in PAGES},
    }


def exofop_url(star_id: str) -> QUrl | None:
    """ExoFOP's pages go by TIC number, and it resolves Kepler's and K2's names."""
    catalogue, _, number = star_id.partition(" ")
    if catalogue not in ("TIC", "KIC", "EPIC") or not number.isdigit():
        return None
    page, query = (
        ("target.php", ("id", number))
        if catalogue == "TIC"
        else ("gototicid.php", ("target", star_id))
    )
    url, items = QUrl(EXOFOP + page), QUrlQuery()
    items.addQueryItem(*query)
    url.setQuery(items)
    return url


def open_exofop(session: Session) -> None:
    if (id_ := session.cursor.current) is None:
        return
    if (url := exofop_url(session.cursor.table.value(id_, "star_id"))) is None:
        session.said.emit(
            "ExoFOP knows stars by their TIC, KIC or EPIC numbers, and this has none."
        )
    else:
        session.said.emit(url.toString())
        QDesktopServices.openUrl(url)


def _find(session: Session, window: QWidget) -> None:
    form = Form(window, "Find a star", verb="Find")
    name = form.add("Name or number", QLineEdit(placeholderText="TIC 25155310"))
    if text := form.ask(lambda: name.text().strip()):
        session.find(text)


def _copy(session: Session, loader: Loader) -> None:
    shown = loader.shown
    if session.page == "stars" and session.stars.current is not None:
        QApplication.clipboard().setText(session.name(session.stars.current))
    elif shown and shown.result and shown.candidate:
        rows = summary.fit_rows(shown.result, shown.candidate)
        lines = [
            summary.title(shown.result, shown.candidate),
            *(f"{name}: {text}" for name, text in rows),
        ]
        QApplication.clipboard().setText("\n".join(lines))
    else:
        return
    session.said.emit("Copied.")
