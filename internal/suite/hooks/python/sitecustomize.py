"""Loaded through PYTHONPATH into every Python process of a suite. It waits for a test runner to be imported."""

import os
import sys


def _start():
    import importlib.machinery

    here = os.path.dirname(os.path.abspath(__file__))
    adapters = {"_pytest.config": "rein_pytest", "unittest": "rein_unittest"}

    def load(name):
        """Imports one of the modules beside this one, whose folder is no longer on sys.path."""
        from importlib.util import module_from_spec

        if name not in sys.modules:
            spec = importlib.machinery.PathFinder.find_spec(name, [here])
            sys.modules[name] = module_from_spec(spec)
            spec.loader.exec_module(sys.modules[name])
        return sys.modules[name]

    class Watcher:
        def find_spec(self, name, path=None, target=None):
            adapter = adapters.pop(name, None)  # so that the search below passes this finder by
            if adapter is None:
                return None
            from importlib.util import find_spec

            try:
                spec = find_spec(name)
            finally:  # `python -m` looks a package up before it imports it
                adapters[name] = adapter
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

    sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != here]
    sys.meta_path.insert(0, Watcher())


def _chain():
    """Runs the sitecustomize that this one hides, if there is one."""
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if getattr(error, "name", __name__) != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


if sys.version_info >= (3, 6):
    _start()
    _chain()
