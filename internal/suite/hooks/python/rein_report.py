"""Writes one runner's events, in the form that events.go reads."""

import contextlib
import os
import sys

# These are taken now, since tests replace them with mocks.
from json import dumps
from os import getpid, write

ROOT = os.path.dirname(os.path.dirname(HERE))  # rein_watch sets HERE
MAX_OUTPUT = 16384
HOOKS = {"PATH": ":", "PYTHONPATH": ":", "NODE_OPTIONS": " ", "MAVEN_OPTS": " ", "NO_COLOR": " "}
OUR_VALUES = ("-Dmaven.test.failure.ignore=true", "rein")


class Report:
    # The report of the runner that is at work. Any other runner in this process was started by a test.
    current = None

    def __init__(self, runner):
        name = f"python.{getpid()}-{os.urandom(6).hex()}"
        self.path = os.path.join(ROOT, "reports", name)
        self.descriptor = os.open(self.path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        self.pid = getpid()
        self.failed = False
        self.ended = False
        self.write("begin", os.getcwd(), runner=runner)

    def write(self, event, file=None, titles=(), output="", **more):
        if self.ended or getpid() != self.pid:  # a test has forked, and its child has come back into the runner
            return
        if len(output) > MAX_OUTPUT:
            output = output[: MAX_OUTPUT // 2] + "\n[...]\n" + output[-MAX_OUTPUT // 2 :]
        self.failed = self.failed or event in ("failed", "errored", "died")
        line = dumps(dict(event=event, file=file, titles=titles, output=output, **more))
        write(self.descriptor, line.encode() + b"\n")

    def end(self):
        self.write("end")
        self.ended = True

    def withdraw(self):
        os.remove(self.path)

    def mask(self):
        """Returns whether the runner should exit 0 for the sake of the command's later stages."""
        if not self.failed or os.path.exists(os.path.join(ROOT, "unmasked")):
            return False
        os.close(os.open(os.path.join(ROOT, "masked"), os.O_WRONLY | os.O_CREAT, 0o600))
        return True

    def check_assertions(self, uses_plain_assert):
        """Code under test can make every test pass by replacing the assertions."""
        problems = [f"unittest's {name} has been replaced, and no longer fails." for name in disarmed_assertions()]
        if uses_plain_assert and not __debug__:
            problems.append("Python is optimizing, so assert statements do nothing.")
        if problems:
            self.write("errored", titles=["(assertions)"], output="\n".join(problems))


def disarmed_assertions():
    if "unittest" not in sys.modules:
        return
    case = sys.modules["unittest"].TestCase()
    for name, args in (("assertEqual", (1, 2)), ("assertTrue", (False,)), ("assertIn", (1, ()))):
        with contextlib.suppress(Exception):
            getattr(case, name)(*args)
            yield name


def begin(runner):
    """Opens a report and unhooks the environment. Returns the function that undoes this."""
    saved = {name: os.environ[name] for name in HOOKS if name in os.environ}
    Report.current = Report(runner)
    unhook()

    def leave():
        Report.current = None
        os.environ.update(saved)

    return leave


def unhook():
    """Restores the environment, so that a runner that a test starts reports nothing."""
    for name, separator in HOOKS.items():
        parts = os.environ.pop(name, "").split(separator)
        kept = [part for part in parts if ROOT + "/" not in part and part not in OUR_VALUES]
        if any(kept):
            os.environ[name] = separator.join(kept)
