"""Listens to the result that unittest's text runner keeps."""

import contextlib
import functools
import os
import re
import sys

from rein_report import Report, begin

STATUSES = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addUnexpectedSuccess": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
}


def adapt(unittest):
    init_program, run = unittest.TestProgram.__init__, unittest.TextTestRunner.run
    waiting = []  # the report of a program that is loading its tests

    @functools.wraps(init_program)
    def init_with_report(program, *args, **named):
        if Report.current or {"-h", "--help"}.intersection(sys.argv):
            return init_program(program, *args, **named)
        with reporting() as report:
            waiting.append(report)
            try:
                init_program(program, *args, **named)
            except SystemExit:
                if report.ended and report.mask():
                    sys.exit(0)
                raise
            finally:
                if waiting and hasattr(program, "result"):
                    report.withdraw()  # a runner of another kind has run the tests
                waiting.clear()

    @functools.wraps(run)
    def run_with_report(runner, test):
        if waiting:
            return listen(waiting.pop(), run, runner, test)
        if Report.current:
            return run(runner, test)
        with reporting() as report:
            return listen(report, run, runner, test)

    unittest.TestProgram.__init__ = init_with_report
    unittest.TextTestRunner.run = run_with_report


@contextlib.contextmanager
def reporting():
    leave = begin("unittest")
    try:
        yield Report.current
    finally:
        leave()


def listen(report, run, runner, tests):
    make_result = runner._makeResult
    runner._makeResult = lambda: Listener(report).attach(make_result())
    runner.failfast = False
    try:
        result = run(runner, tests)
    finally:
        del runner._makeResult
    if not result.shouldStop:
        report.check_assertions(uses_plain_assert=True)
        report.end()
    return result


class Listener:
    """A test's subtests count as the test, since their parameters may differ from run to run."""

    def __init__(self, report):
        self.report = report
        self.test, self.status, self.output = None, None, ""

    def attach(self, result):
        self.result = result
        for name, status in STATUSES.items():
            follow(result, name, functools.partial(self.outcome, status))
        follow(result, "addSubTest", self.subtest)
        follow(result, "startTest", self.start)
        follow(result, "stopTest", self.stop)
        return result

    def start(self, test):
        self.test, self.status, self.output = test, None, ""
        self.report.write("run", *locate(test))

    def stop(self, test):
        if test is self.test:
            self.report.write(self.status or "skipped", *locate(test), output=self.output)
            self.test = None

    def subtest(self, test, subtest, error):
        if error is not None:
            self.output += f"{subtest}\n"
            self.outcome("failed", test, error)

    def outcome(self, status, test, detail=None):
        output = self.result._exc_info_to_string(detail, test) if status == "failed" and detail else ""
        if status == "failed" and type(test).__name__ in ("_FailedTest", "_ErrorHolder"):
            status = "errored"
        if self.test is None:  # a class or a module has failed to set up, or is skipped
            self.report.write(status, *locate(test), output=output)
        elif test is self.test or status != "skipped":
            self.output += output
            if self.status != "failed":
                self.status = status


def follow(result, name, listener):
    original = getattr(result, name)

    def both(*args, **named):
        original(*args, **named)
        listener(*args, *named.values())

    setattr(result, name, both)


def locate(test):
    """Returns a test's file and titles."""
    kind = type(test)
    if hasattr(test, "_dt_test"):
        return absolute(test._dt_test.filename), [test._dt_test.name]
    if kind.__module__ == "unittest.loader":  # it stands for a module that did not load
        file = find_module(test._testMethodName)
        return file, [] if file else [test._testMethodName]
    fixture = re.fullmatch(r"(\w+) \((.+)\)", test.id()) if kind.__name__ == "_ErrorHolder" else None
    if fixture and fixture.group(1).endswith("Class"):
        module, _, owner = fixture.group(2).rpartition(".")
        return file_of(module), [owner, fixture.group(1)]
    if fixture:
        return file_of(fixture.group(2)), [fixture.group(1)]
    prefix = f"{kind.__module__}.{kind.__qualname__}."
    if test.id().startswith(prefix):
        return file_of(kind.__module__), [kind.__qualname__, test.id()[len(prefix) :]]
    return None, [test.id()]


def file_of(module):
    return absolute(getattr(sys.modules.get(module), "__file__", None))


def absolute(path):
    return path and os.path.abspath(path)


def find_module(name):
    for folder in sys.path:
        for ending in (".py", "/__init__.py"):
            path = os.path.join(folder, name.replace(".", "/") + ending)
            if os.path.isfile(path):
                return absolute(path)
    return None
