"""Makes an environment that was set up for the user's checkout fit the copy that is tested."""

import os
import re
import sys
from importlib.machinery import PathFinder
from importlib.util import spec_from_file_location


def adapt(file):
    with open(file, "rb") as source:
        checkout, copy, dropped, extras = os.fsdecode(source.read()).split("\0")
    redirect(checkout, copy)
    if dropped and sys.version_info >= (3, 8):
        uninstall(set(dropped.split()), set(extras.split()))


def redirect(checkout, copy):
    """An editable install leads to the checkout, through sys.path or a finder of its own."""

    def moved(path):
        real = os.path.realpath(path) + os.sep
        if real.startswith(copy + os.sep) or not real.startswith(checkout + os.sep) or "-packages" + os.sep in real:
            return path
        return os.path.normpath(copy + real[len(checkout) :])

    class Redirected:
        def __init__(self, finder):
            self.finder = finder

        def __getattr__(self, name):
            return getattr(self.finder, name)

        def find_spec(self, name, path=None, target=None):
            spec = self.finder.find_spec(name, path, target)
            if spec is None or not spec.has_location or moved(spec.origin) == spec.origin:
                return spec
            return spec_from_file_location(name, moved(spec.origin))

    # An interpreter that lies in the checkout has its own library there, and rein has seen to PYTHONPATH.
    given = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    if moved(sys.base_prefix) == sys.base_prefix:
        sys.path[:] = [path if path in given else moved(path) for path in sys.path]
    sys.meta_path[:] = [Redirected(f) if "editable" in getattr(f, "__module__", "").lower() else f for f in sys.meta_path]


def normal(requirement):
    return re.sub(r"[-_.]+", "-", re.match(r"[\w.-]*", requirement or "").group().lower())


def modules_of(package):
    files = (line.partition(",")[0] for line in (package.read_text("RECORD") or "").splitlines())
    return (re.sub(r"(/__init__)?(\.py|(\.[\w-]+)?\.so)$", "", file).replace("/", ".") for file in files)


def uninstall(dropped, extras):
    """Hides the packages that the project no longer asks for, unless another that it has needs them."""
    from importlib import metadata

    installed = {normal(package.metadata["Name"]): package for package in metadata.distributions()}
    # What the project's own install records is what it asked for before.
    needing = [name for name in installed.keys() - dropped if "dir_info" not in (installed[name].read_text("direct_url.json") or "")]
    for name in needing:  # It grows meanwhile.
        for needed in installed[name].requires or ():
            of_extras = {normal(extra) for extra in re.findall(r"""\bextra\s*==\s*["']([^"']+)""", needed)}
            if normal(needed) in dropped & installed.keys() and (not of_extras or of_extras & extras):
                dropped.remove(normal(needed))
                needing.append(normal(needed))
    dropped &= installed.keys()
    if not dropped:
        return
    modules = {module: name for name in dropped for module in modules_of(installed[name])}
    # A fork that takes a package's place has the same modules.
    for name in needing:
        for module in modules_of(installed[name]):
            modules.pop(module, None)

    class Uninstalled:
        @staticmethod
        def find_spec(name, path=None, target=None):
            spec = PathFinder.find_spec(name, path) if name in modules else None
            # The project may have a module of its own by that name.
            if spec is not None and "-packages" + os.sep in (spec.origin or ""):
                raise ModuleNotFoundError(f"No module named {name!r}: no manifest asks for {modules[name]} any more", name=name)

    sys.meta_path.insert(0, Uninstalled)
    # pytest would load a hidden package's plugin.
    find = PathFinder.find_distributions
    PathFinder.find_distributions = staticmethod(
        lambda *args, **named: (found for found in find(*args, **named) if normal(found.metadata["Name"]) not in dropped)
    )
