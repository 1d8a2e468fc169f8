"""Adapts a test runner's module as soon as that has been imported. sitecustomize sets HERE to this folder."""

import os
import sys


class Finder:
    def __init__(self, adapters):
        self.adapters = adapters

    def find_spec(self, name, path=None, target=None):
        adapter = self.adapters.pop(name, None)  # so that the search below passes this finder by
        if adapter is None:
            return None
        from importlib.util import find_spec

        try:
            spec = find_spec(name)
        finally:  # `python -m` looks a package up before it imports it
            self.adapters[name] = adapter
        if spec is not None and spec.loader is not None:
            spec.loader = Loader(spec.loader, adapter)
        return spec


class Loader:
    def __init__(self, real, adapter):
        self.real, self.adapter = real, adapter

    def __getattr__(self, name):
        return getattr(self.real, name)

    def exec_module(self, module):
        module.__loader__ = module.__spec__.loader = self.real
        self.real.exec_module(module)
        load("rein_report")
        load(self.adapter).adapt(module)


def load(name):
    if name not in sys.modules:
        module = sys.modules[name] = type(sys)(name)
        module.HERE = HERE
        with open(os.path.join(HERE, name + ".py"), "rb") as source:
            exec(compile(source.read(), f"<{name}>", "exec"), vars(module))
    return sys.modules[name]


def run_hidden_sitecustomize():
    ours = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", ours)


sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != HERE]
COPY = os.path.join(HERE, "..", "..", "copy")
if os.path.exists(COPY):
    load("rein_imports").adapt(COPY)
sys.meta_path.insert(0, Finder({"_pytest.config": "rein_pytest", "unittest": "rein_unittest"}))
run_hidden_sitecustomize()
