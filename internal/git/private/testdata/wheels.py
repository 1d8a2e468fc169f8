"""Builds wheels with no download: the project's as a build backend, and others as a script."""

import os
import sys
import zipfile

# This has the shape of the finder that setuptools writes.
FINDER = """
import importlib.util, sys
MAPPING = {'shop': %r}
class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name in MAPPING:
            return importlib.util.spec_from_file_location(name, MAPPING[name] + '/__init__.py')
def install():
    sys.meta_path.append(Finder)
"""


def wheel(folder, name, version, files, requires=()):
    info = f"{name}-{version}.dist-info/"
    needs = "".join(f"Requires-Dist: {r}\n" for r in requires)
    files[info + "METADATA"] = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}"
    files[info + "WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    files[info + "entry_points.txt"] = f"[console_scripts]\n{name} = {name}:main\n"
    files[info + "RECORD"] = "".join(f"{file},,\n" for file in [*files, info + "RECORD"])
    filename = f"{name}-{version}-py3-none-any.whl"
    with zipfile.ZipFile(os.path.join(folder, filename), "w") as archive:
        for file, text in files.items():
            archive.writestr(file, text)
    return filename


def build_editable(wheel_directory, config_settings=None, metadata_directory=None):
    files = {"__editable__.shop-1.pth": os.path.abspath("src") + "\n"}
    if os.environ.get("EDITABLE_STYLE") == "finder":
        files = {
            "__editable__.shop-1.pth": "import __editable___shop_1_finder; __editable___shop_1_finder.install()\n",
            "__editable___shop_1_finder.py": FINDER % os.path.abspath("src/shop"),
        }
    return wheel(wheel_directory, "shop", "1", files)


def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    with open("src/shop/__init__.py") as source:
        files = {"shop/__init__.py": source.read()}
    if os.environ.get("COMPILED"):
        files["shop/fast.so"] = ""
    return wheel(wheel_directory, "shop", "1", files)


if __name__ == "__main__":
    folder, name, version, *requires = sys.argv[1:]
    wheel(folder, name, version, {f"{name}/__init__.py": f"def main(): print('{name} {version}')\n"}, requires)
