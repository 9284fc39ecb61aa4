"""The actions of one session that can be undone and redone."""

from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple


class CommandKind(Enum):
    ANNOTATION = auto()
    REASSIGNMENT = auto()
    CORRECTION = auto()
    NEW_CANDIDATE = auto()
    MERGE = auto()


class Step(NamedTuple):
    """What an undo or a redo did, and to which rows."""

    text: str
    ids: tuple[int, ...]
    is_star_table: bool = False  # whether `ids` index the table of stars
    kind: CommandKind = CommandKind.ANNOTATION


class Command(NamedTuple):
    """A saved action. Each function saves its effect and returns the ids of the affected rows."""

    text: str
    undo: Callable[[], tuple[int, ...]]
    redo: Callable[[], tuple[int, ...]]
    is_star_table: bool = False
    kind: CommandKind = CommandKind.ANNOTATION
    #: Whether something other than the stack has already reverted the action.
    is_reverted: Callable[[], bool] = lambda: False


class UndoStack:
    """A command whose function raises stays where it was."""

    def __init__(self) -> None:
        self._done: list[Command] = []
        self._undone: list[Command] = []

    def clear(self) -> None:
        self._done.clear()
        self._undone.clear()

    def push(self, command: Command) -> None:
        self._done.append(command)
        self._undone.clear()

    def undo(self) -> Step | None:
        while self._done and self._done[-1].is_reverted():
            self._done.pop()
        if not self._done:
            return None
        command = self._done[-1]
        step = Step(command.text, command.undo(), command.is_star_table, command.kind)
        self._undone.append(self._done.pop())
        return step

    def redo(self) -> Step | None:
        if not self._undone:
            return None
        command = self._undone[-1]
        step = Step(command.text, command.redo(), command.is_star_table, command.kind)
        self._done.append(self._undone.pop())
        return step
