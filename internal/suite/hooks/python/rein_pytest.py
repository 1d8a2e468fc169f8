"""Gives pytest a plugin from inside its process, so no option or variable names one that might not be found."""

import os
import sys
import traceback

from rein_report import Report, begin

RUNS_NO_TESTS = {"-h", "--help", "-V", "--version", "--co", "--collect-only", "--fixtures", "--markers"}


def adapt(module):
    prepare = module._prepareconfig

    def prepare_with_plugin(args=None, plugins=None, *rest, **named):
        words = sys.argv[1:] if args is None else args
        if Report.current or isinstance(words, list) and RUNS_NO_TESTS.intersection(map(str, words)):
            return prepare(args, plugins, *rest, **named)
        leave = begin("pytest")
        report = Report.current
        try:
            config = prepare(args, [*(plugins or ()), make_plugin(report, module.hookimpl)], *rest, **named)
        except module.ConftestImportFailure as error:
            report.write("errored", str(error.path), output=traceback.format_exc(limit=-3))
            report.end()
            leave()
            raise
        config.add_cleanup(leave)
        return config

    module._prepareconfig = prepare_with_plugin


def make_plugin(events, hookimpl):
    class Plugin:
        def __init__(self):
            self.outcomes = {}  # by node id: the status so far, and its output
            self.uncollected = set()
            self.interrupted = False

        @hookimpl(tryfirst=True)
        def pytest_configure(self, config):
            self.root = str(getattr(config, "rootpath", None) or config.rootdir)
            config.option.maxfail = 0
            config.option.continue_on_collection_errors = True

        def write(self, event, node_id, output=""):
            path, _, rest = node_id.partition("::")
            titles, bracket, parameters = rest.partition("[")
            titles = titles.split("::") if rest else []
            if bracket:
                titles[-1] += bracket + parameters
            events.write(event, os.path.normpath(os.path.join(self.root, path)), titles, output)

        def pytest_collectreport(self, report):
            if not report.passed and report.nodeid not in self.uncollected:  # doctests collect a file again
                self.uncollected.add(report.nodeid)
                self.write("errored" if report.failed else "skipped", report.nodeid, report.longreprtext)

        def pytest_runtest_logstart(self, nodeid):
            self.write("run", nodeid)

        def pytest_runtest_logreport(self, report):
            if report.outcome == "rerun":
                self.outcomes.pop(report.nodeid, None)
                return
            status, output = self.outcomes.get(report.nodeid, (None, ""))
            if report.failed:
                status, output = "errored" if report.when == "setup" else "failed", output + describe(report)
            elif status not in ("failed", "errored") and not hasattr(report, "context"):  # a subtest has one
                status = status_of(report) or status
            self.outcomes[report.nodeid] = status, output
            if report.when not in ("setup", "call"):
                del self.outcomes[report.nodeid]
                self.write(status or "left", report.nodeid, output)

        @hookimpl(optionalhook=True)
        def pytest_testnodedown(self, error):
            if error:
                events.write("died", output=f"An xdist worker went down: {error}")

        def pytest_keyboard_interrupt(self, excinfo):  # pytest.exit comes here too
            self.interrupted = True
            events.write("abort", output=excinfo.exconly())

        def pytest_internalerror(self, excrepr):
            self.interrupted = True
            events.write("abort", output=str(excrepr))

        @hookimpl(hookwrapper=True, tryfirst=True)
        def pytest_sessionfinish(self, session, exitstatus):
            yield
            if self.interrupted or exitstatus not in (0, 1, 5) and not events.failed:
                return
            events.check_assertions(uses_plain_assert=session.config.getoption("assertmode", None) == "plain")
            events.end()
            if events.mask():
                session.exitstatus = 0

    return Plugin()


def status_of(report):
    if report.skipped or hasattr(report, "wasxfail"):
        return "skipped"
    return "passed" if report.when == "call" else None


def describe(report):
    sections = ["--- {} ---\n{}".format(*section) for section in report.sections]
    return "\n".join([report.longreprtext, *sections, ""])
