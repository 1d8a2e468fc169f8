"""Loaded through PYTHONPATH into every Python process of a suite."""

import os
import sys

# The hook's modules get no file name, so that coverage does not count them.
if sys.version_info >= (3, 6):
    _here = os.path.dirname(os.path.abspath(__file__))
    with open(os.path.join(_here, "rein_watch.py"), "rb") as _source:
        exec(compile(_source.read(), "<rein_watch>", "exec"), {"__name__": "rein_watch", "HERE": _here})
