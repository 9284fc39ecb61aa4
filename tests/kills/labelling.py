"""A killed window: every label, flag, comment and undo that it acknowledged is in the project.

The keys are real X events. What they should do is computed here, without dtvet's code. Each window
opens the project that the last kill left, as a new vetter.
"""

import os
import signal
import subprocess
import time
from collections import Counter
from contextlib import suppress
from functools import partial
from itertools import count
from typing import NamedTuple
from unittest.mock import patch

from dtvet import cli
from dtvet.gui.session import Session
from dtvet.project.project import Project
from dtvet.storage import history
from dtvet.storage.entries import split_list
from tests import fakeproject
from tests.kills.processes import CONTEXT, TIMEOUT_SECONDS, has_journal, start_child
from tests.xserver import window_is_up, xvfb

PRELOADED_MODULES = ("dtvet.gui.app",)
_ACTION_COUNT = 40
_LABEL_KEYS = {"p": "planet", "e": "binary", "v": "variable", "j": "junk", "u": "unsure"}
_FLAG_KEYS = {"o": "off-target", "s": "single transit", "f": "follow up"}


class Action(NamedTuple):
    name: str
    keys: list[str]
    #: How the window acknowledges it: "buttons" are updated, a "status" shows, the "cursor" moves.
    events: list[str]
    values: frozenset[tuple[int, str, str]]  # afterwards: (index in the queue, kind, value)


def generate_actions(rng):
    states = [(0, frozenset())]  # the cursor's index and the values, after each undoable action
    for number in range(_ACTION_COUNT):
        index, values = states[-1]
        name = rng.choice(["label", "label", "flag", "comment", "undo" if states[1:] else "label"])
        if name == "label":
            keys = [rng.choice(list(_LABEL_KEYS))]
            states.append((index + 1, values | {(index, name, _LABEL_KEYS[keys[0]])}))
        elif name == "flag":
            keys = [rng.choice(list(_FLAG_KEYS))]
            states.append((index, values ^ {(index, name, _FLAG_KEYS[keys[0]])}))
        elif name == "comment":
            keys = ["c", "ctrl+a", *f"n{number}", "Return"]
            others = frozenset(value for value in values if value[:2] != (index, name))
            states.append((index, others | {(index, name, f"n{number}")}))
        else:
            keys = ["ctrl+z"]
            states.pop()
        events = ["buttons"] + ["status"] * (name != "comment")
        yield Action(name, keys, events + ["cursor"] * (states[-1][0] != index), states[-1][1])


def count_acknowledged_actions(actions, events):
    """Return the number of actions up to the last one that any of `events` acknowledges."""
    remaining_counts, acknowledged_count = Counter(events), 0
    for number, action in enumerate(actions, 1):
        if any(remaining_counts[event] > 0 for event in action.events):
            acknowledged_count = number
        remaining_counts.subtract(action.events)
    return acknowledged_count


def run_window(directory, vetter, environment, connection):
    """Run `dtvet open`. Send the queue's ids to `connection`, then each acknowledgement."""
    os.environ.update(environment)
    start_session = Session.start

    def start_and_observe(session):
        start_session(session)
        cursor, current_id = session.candidates, session.candidates.current

        def report_move():
            nonlocal current_id
            if cursor.current != current_id:
                current_id = cursor.current
                connection.send("cursor")

        connection.send(cursor.queue.ids.tolist())
        cursor.moved.connect(report_move)
        session.said.connect(lambda _: connection.send("status"))
        session.judged.connect(lambda: connection.send("buttons"))

    with patch.object(Session, "start", start_and_observe):
        cli.main(["open", str(directory), "--vetter", vetter])


def receive_message(connection):
    assert connection.poll(TIMEOUT_SECONDS), f"no message in {TIMEOUT_SECONDS} s"
    return connection.recv()


def kill_window(directory, vetter, environment, actions, rng):
    """Return the queue's ids, and the number of actions that were acknowledged before the kill."""
    receiver, sender = CONTEXT.Pipe(duplex=False)
    with receiver, start_child(run_window, directory, vetter, environment, sender) as process:
        sender.close()
        queue_ids, events = receive_message(receiver), []
        fakeproject.wait_for(lambda: window_is_up(environment))
        keys = [key for action in actions for key in action.keys]
        # xdotool is never killed, since that could leave a key down.
        with subprocess.Popen(["xdotool", "key", "--delay", "2", *keys], env=environment):
            min_count = rng.randint(1, _ACTION_COUNT - 10)
            while count_acknowledged_actions(actions, events) < min_count:
                events.append(receive_message(receiver))
            time.sleep(rng.uniform(0, 0.03))
            process.kill()
        with suppress(EOFError):
            while True:
                events.append(receive_message(receiver))
    assert process.exitcode == -signal.SIGKILL, f"the window exited with {process.exitcode}"
    acknowledged_count = count_acknowledged_actions(actions, events)
    earlier_events = [e for action in actions[: acknowledged_count - 1] for e in action.events]
    assert Counter(events) >= Counter(earlier_events), "the window's events are not Action.events"
    return queue_ids, acknowledged_count


def read_values(directory):
    """Return each vetter's set of (id, kind, value)."""
    table, values = Project.open(directory).candidates, {}
    for id_ in table.ids.tolist():
        for vetter, annotation in table.get_annotations(id_).items():
            items = [("label", annotation.label), ("comment", annotation.comment)]
            items += [("flag", flag) for flag in split_list(annotation.flags)]
            values.setdefault(vetter, set()).update((id_, *item) for item in items if item[1])
    return values


def check_project(directory, vetter, queue_ids, allowed_actions, earlier_values):
    """The values must be those after one of `allowed_actions`. Updates `earlier_values`."""
    values, expected_values = read_values(directory), earlier_values.copy()
    earlier_values.update(values)
    actual = {(queue_ids.index(id_), *item) for id_, *item in values.pop(vetter, ())}
    assert values == expected_values, "an earlier session's values changed"
    assert actual in [action.values for action in allowed_actions], (
        f"differences from what was acknowledged: {sorted(actual ^ allowed_actions[0].values)}"
    )


def generate_kills(work_directory, rng):
    """Yield the phase of each kill, and a function that checks the project."""
    directory = fakeproject.survey(work_directory / "project", _ACTION_COUNT + 1).path
    earlier_values = {}
    with xvfb("1366x768") as environment:
        environment |= dict.fromkeys(("HOME", "XDG_CONFIG_HOME"), str(work_directory))
        for number in count():
            vetter, actions = f"vetter {number}", list(generate_actions(rng))
            queue_ids, done_count = kill_window(directory, vetter, environment, actions, rng)
            # The next action may have been saved without being acknowledged.
            allowed = actions[done_count - 1 : done_count + 1]
            state = "journal left" if has_journal(directory / history.FILE) else "no journal"
            phase = f"{state}, next action: {allowed[1].name if allowed[1:] else 'none'}"
            check = partial(check_project, directory, vetter, queue_ids, allowed, earlier_values)
            yield phase, check
