"""Every action, declared once. The menus, the keys, the `?` sheet and the docs come from here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow

from dtvet.gui.tag_keys import TAG_KEY_COUNT
from dtvet.storage.entries import REASONS

#: What each action does, by name. A switch's handler takes its new state.
type Handlers = Mapping[str, Callable[..., object]]


@dataclass(frozen=True)
class Action:
    name: str
    text: str
    keys: tuple[str, ...] = ()
    switch: bool = False
    writes: bool = False  # needs a project that can be written


def _edit(name: str, text: str, *keys: str) -> Action:
    return Action(name, text, keys, writes=True)


#: Each menu's groups of actions.
MENUS: dict[str, tuple[tuple[Action, ...], ...]] = {
    "File": (
        (
            Action("open_folder", "Open folder…", ("Ctrl+O",)),
            Action("open_files", "Open files…", ("Ctrl+Shift+O",)),
            Action("open_star", "Open star from MAST…", ("Ctrl+M",)),
        ),
        (
            Action("open_project", "Open project…", ("Ctrl+P",)),
            Action("open_pack", "Open a colleague's pack…"),
            Action("demo", "Try the demo"),
            Action("close_project", "Close project", ("Ctrl+W",)),
        ),
        (
            Action("export", "Export catalogue or report…", ("Ctrl+E",)),
            Action("pack", "Pack for a colleague…"),
            Action("assign", "Assign…"),
            _edit("merge", "Merge a colleague's labels…"),
            _edit("import_labels", "Import a table of labels…"),
            _edit("undo_merge", "Undo the last merge…"),
            Action("agreement", "Agreement between vetters"),
        ),
        (
            _edit("relocate", "Relocate moved files…"),
            Action("vetter", "Change vetter…"),
        ),
        (Action("quit", "Quit", ("Ctrl+Q",)),),
    ),
    "Label": (
        (
            _edit("planet", "Planet", "P"),
            _edit("binary", "Eclipsing binary", "E"),
            _edit("variable", "Variable star", "V"),
            _edit("junk", "Junk", "J"),
            _edit("unsure", "Unsure", "U"),
            _edit("unlabel", "Remove the label", "Backspace"),
        ),
        (
            _edit("off-target", "Flag as off-target", "O"),
            _edit("single transit", "Flag as a single transit", "S"),
            _edit("follow up", "Flag for follow-up", "F"),
            _edit("comment", "Comment", "C"),
        ),
        (_edit("undo", "Undo", "Ctrl+Z"), _edit("redo", "Redo", "Ctrl+Shift+Z", "Ctrl+Y")),
    ),
    "Reasons": (
        tuple(
            _edit(reason, reason[0].upper() + reason[1:], f"Ctrl+{digit}")
            for digit, reason in enumerate(REASONS, 1)
        ),
    ),
    "Tags": (
        (_edit("new_tag", "Add a tag…", "Alt+0", "#"),),
        tuple(
            _edit(f"tag_{digit}", f"Tag {digit}", f"Alt+{digit}")
            for digit in range(1, TAG_KEY_COUNT + 1)
        ),
    ),
    "Resolve": (
        (
            _edit("final_planet", "Final label: planet", "Shift+P"),
            _edit("final_binary", "Final label: binary", "Shift+E"),
            _edit("final_variable", "Final label: variable", "Shift+V"),
            _edit("final_junk", "Final label: junk", "Shift+J"),
            _edit("final_unsure", "Final label: unsure", "Shift+U"),
            _edit("clear_final", "Remove the final label", "Shift+Backspace"),
            Action("next_disputed", "Next disputed", ("Shift+N",)),
        ),
        (
            Action("show_lost", "Show lost labels", ("Shift+L",)),
            _edit("reassign", "Reassign a lost label…", "L"),
        ),
    ),
    "Go": (
        (
            Action("next", "Next candidate", ("Down", "Right")),
            Action("previous", "Previous candidate", ("Up", "Left")),
            Action("next_unlabelled", "Next unlabelled", ("N",)),
            Action("sibling", "This star's next candidate", ("I",)),
        ),
        (
            Action("find", "Find a star…", ("Ctrl+F",)),
            Action("filter", "Filter the queue", ("/",)),
            Action("unfilter", "Clear every filter", ("Ctrl+/",)),
            Action("show_fa", "Show false alarms", ("A",), switch=True),
            Action("select_all", "Select the whole queue", ("Ctrl+A",)),
        ),
        (
            Action("exofop", "Open the star on ExoFOP", ("Ctrl+L",)),
            Action("copy", "Copy the candidate's summary", ("Ctrl+C",)),
        ),
    ),
    "Correct": (
        (
            _edit("double", "Double the period", "D"),
            _edit("halve", "Halve the period", "H"),
            _edit("next_peak", "Take the next peak", "K"),
            _edit("type_ephemeris", "Type an ephemeris…", "T"),
        ),
        (
            _edit("drop_event", "Drop the strongest event", "X"),
            _edit("mask", "Mask a stretch…", "M"),
            _edit("detrend", "Change the detrending…", "W"),
        ),
        (
            _edit("search_again", "Mask and search again", "G"),
            _edit("uncorrect", "Remove all corrections", "R"),
        ),
    ),
    "Search": (
        (
            _edit("resume", "Search what is new or changed", "Ctrl+R"),
            _edit("pause", "Pause or resume the search", "Ctrl+Space"),
            _edit("stop", "Stop the search"),
        ),
        (
            _edit("settings", "Settings and thresholds…", "Ctrl+,"),
            _edit("tables", "Tables of ephemerides, stars and known objects…"),
            _edit("columns", "Name the columns of tables…"),
        ),
    ),
    "Teach": (
        (
            _edit("retrain", "Retrain from my labels…"),
            _edit("revert", "Revert to the previous model"),
            Action("doubt", "Order the queue by doubt"),
            Action("training_set", "Export the training set…"),
        ),
        (
            Action("train", "Train on this survey…"),
            Action("evaluate", "Evaluate on this survey…"),
            Action("inject", "Inject signals into this survey…"),
            _edit("use_model", "Use a model file…"),
        ),
    ),
    "View": (
        (
            Action("page_candidate", "Candidate", ("1",)),
            Action("page_gallery", "Gallery", ("2",)),
            Action("page_overview", "Overview", ("3",)),
            Action("page_stars", "Stars", ("4",)),
            Action("page_failures", "Failed files", ("5",)),
        ),
        (
            Action("enlarge", "Enlarge the panel under the pointer", ("Z",)),
            Action("more_panels", "More panels, on a small screen", ("Space",)),
            Action("escape", "Leave a box, an enlarged panel or a selection", ("Esc",)),
        ),
        (
            Action("blind", "Hide scores and others' labels", ("B",), switch=True),
            Action("dark", "Dark theme", ("Ctrl+T",), switch=True),
            Action("reset_layout", "Reset the layout"),
        ),
    ),
    "Help": ((Action("keys", "Keys", ("?", "F1")), Action("about", "About dtvet")),),
}

ACTIONS = {action.name: action for groups in MENUS.values() for g in groups for action in g}


def format_key(name: str) -> str:
    """Return the first key of the action `name`, as this platform spells it."""
    return QKeySequence(ACTIONS[name].keys[0]).toString(QKeySequence.SequenceFormat.NativeText)


def key_table() -> dict[str, list[tuple[tuple[str, ...], str]]]:
    """For each menu, the keys and words of the actions that have keys."""
    rows = [
        (menu, action)
        for menu, groups in MENUS.items()
        for group in groups
        for action in group
        if action.keys
    ]
    return {
        menu: [(action.keys, action.text.removesuffix("…")) for _, action in members]
        for menu, members in groupby(rows, lambda row: row[0])
    }


def install(
    window: QMainWindow, handlers: Handlers, read_only: bool = False, docks: Sequence[QAction] = ()
) -> dict[str, QAction]:
    """Fill the window's menus with the actions that have handlers, and the docks' switches."""
    made = {}
    for title, groups in MENUS.items():
        offered = [[action for action in group if action.name in handlers] for group in groups]
        if not any(offered):
            continue
        menu = window.menuBar().addMenu(title)
        for group in offered:
            for action in group:
                made[action.name] = item = _item(window, action, handlers[action.name])
                menu.addAction(item)
                if action.writes and read_only:
                    item.setEnabled(False)
            menu.addSeparator()
        if title == "View":
            menu.addActions(docks)
    return made


def _item(window: QMainWindow, action: Action, handler: Callable[..., object]) -> QAction:
    item = QAction(action.text, window, checkable=action.switch)
    item.setShortcuts([QKeySequence(key) for key in action.keys])
    if action.switch:
        item.triggered.connect(lambda: handler(item.isChecked()))
    else:
        item.triggered.connect(lambda: handler())
    return item
