"""Does once what every run of reviewbot does at its start. The tests' fork server imports this module.

It imports the package, builds the validators, loads the secret rules and parses the bundled data.
"""

import functools
import gc
import importlib
import pkgutil

import github  # noqa: F401
import jinja2
import pytest  # noqa: F401
import yaml

import reviewbot
from reviewbot.core.model import Model
from reviewbot.masking import vendors
from reviewbot.runner import throttle
from reviewbot.storage.library import Library
from tests.support.templates import compile_once


def _subclasses(base):
    for subclass in base.__subclasses__():
        yield subclass
        yield from _subclasses(subclass)


for module in pkgutil.walk_packages(reviewbot.__path__, "reviewbot."):
    if module.name != "reviewbot.__main__":
        importlib.import_module(module.name)
for model in list(_subclasses(Model)):
    model.model_rebuild()

# An overload that a user would wait out for two minutes takes two seconds.
for name in ("LONGEST_OVERLOAD", "FIRST_PAUSE", "LONGEST_PAUSE"):
    setattr(throttle, name, getattr(throttle, name) / 60)

vendors.load_rules = functools.cache(vendors.load_rules)
vendors.load_rules()

jinja2.Environment.compile = compile_once
# Each fork has its own copy of the documents, so no run can alter another's.
_load_all = yaml.load_all
yaml.load_all = functools.cache(lambda text, loader: list(_load_all(text, loader)))
library = Library()
for name in library.names("templates") + library.names("rules"):
    if name.endswith(".j2"):
        library._jinja.get_template(name.removeprefix("templates/"))
    elif name.endswith(".yaml"):
        library.documents(name)
gc.freeze()
