"""The light and dark looks. Every colour comes from `dtvet.panels.palette`."""

from functools import cache

from PySide6.QtGui import QColor, QFont, QPalette
from PySide6.QtWidgets import QApplication

from dtvet.panels.layers import Role
from dtvet.panels.palette import DARK, LIGHT, Palette

#: The colour of each label and verdict.
WORD_ROLES: dict[str, Role] = {
    "planet": "transit",
    "binary": "bad",
    "variable": "other",
    "junk": "guide",
    "unsure": "model",
    "PC": "transit",
    "FP": "bad",
    "FA": "guide",
}

_STYLE = """
QMainWindow::separator {{ background: {frame}; width: 5px; height: 5px; }}
QMainWindow::separator:hover {{ background: {rule}; }}
QDockWidget::title {{ background: {frame}; padding: 4px 6px; }}
QTabWidget::pane {{ border: 0; }}
QTabBar::tab {{ color: {muted}; padding: 4px 10px; border: 0; border-bottom: 2px solid {frame}; }}
QTabBar::tab:selected {{ color: {text}; border-bottom-color: {transit}; }}
QTabBar::tab:hover {{ color: {text}; }}
QHeaderView::section {{
    background: {paper}; color: {muted}; padding: 3px 4px;
    border: 0; border-bottom: 1px solid {rule};
}}
QLineEdit {{ background: {paper}; border: 1px solid {rule}; border-radius: 4px; padding: 3px; }}
QLineEdit:focus {{ border-color: {transit}; }}
QToolButton {{ border: 1px solid {rule}; border-radius: 4px; padding: 2px 4px; }}
QToolButton:hover {{ background: {paper}; }}
QToolButton:checked {{ background: {selection}; border-color: {transit}; }}
QToolButton[autoRaise="true"] {{ border: 0; color: {transit}; }}
QLineEdit QToolButton, QTabBar QToolButton {{ border: 0; padding: 0; background: none; }}
QProgressBar {{ background: {rule}; border: 0; border-radius: 3px; max-height: 6px; }}
QProgressBar::chunk {{ background: {transit}; border-radius: 3px; }}
QScrollBar {{ background: {paper}; border: 0; }}
QScrollBar:vertical {{ width: 9px; }}
QScrollBar:horizontal {{ height: 9px; }}
QScrollBar::handle {{ background: {rule}; border-radius: 4px; min-height: 24px; min-width: 9px; }}
QScrollBar::handle:hover {{ background: {muted}; }}
QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
#banner {{ background: {paper}; border: 1px solid {bad}; border-left-width: 5px; }}
QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0; }}
QToolBar {{ border: 0; padding: 0; }}
QToolTip {{ color: {text}; background: {paper}; border: 1px solid {rule}; padding: 3px; }}
QLabel[tone="muted"] {{ color: {muted}; }}
QLabel[tone="bad"], QToolButton[tone="bad"] {{ color: {bad}; }}
"""


def apply(dark: bool) -> None:
    """Restyle the whole application. Widgets that paint themselves follow `current`."""
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    palette = DARK if dark else LIGHT
    qt = QPalette(QColor(palette.frame), QColor(palette.frame))
    role = QPalette.ColorRole
    for names, value in (
        ((role.Base, role.ToolTipBase), palette.paper),
        ((role.AlternateBase,), palette.frame),
        ((role.Highlight,), palette.selection),
        ((role.Link, role.Accent), palette.roles["transit"]),
        ((role.PlaceholderText,), palette.muted),
    ):
        for name in names:
            qt.setColor(name, QColor(value))
    for name in (role.Text, role.WindowText, role.ButtonText, role.HighlightedText):
        qt.setColor(name, QColor(palette.text))
        qt.setColor(QPalette.ColorGroup.Disabled, name, QColor(palette.roles["data"]))
    app.setStyle("Fusion")
    app.setPalette(qt)
    roles = {str(name): value for name, value in palette.roles.items()}
    app.setStyleSheet(_STYLE.format(**vars(palette), **roles))


def is_dark() -> bool:
    return QApplication.palette().base().color().lightness() < 128


def current() -> Palette:
    return DARK if is_dark() else LIGHT


@cache
def colour(name: str, alpha: int = 255) -> QColor:
    found = QColor(name)
    found.setAlpha(alpha)
    return found


def role_colour(role: Role, alpha: int = 255) -> QColor:
    return colour(current().roles[role], alpha)


@cache
def font(scale: float = 1.0, bold: bool = False) -> QFont:
    """The application's font at another size."""
    scaled = QApplication.font()
    scaled.setPointSizeF(scaled.pointSizeF() * scale)
    scaled.setBold(bold)
    return scaled
