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
from reviewbot.storage.library import Library


def _subclasses(base):
    for subclass in base.__subclasses__():
        yield subclass
        yield from _subclasses(subclass)


def _remembering(function, key):
    """Each fork has its own copy of the results, so no run can alter another's."""
    results = {}

    def remembered(*args, **options):
        name = key(*args, **options)
        if name not in results:
            results[name] = function(*args, **options)
        return results[name]

    return remembered


for module in pkgutil.walk_packages(reviewbot.__path__, "reviewbot."):
    if module.name != "reviewbot.__main__":
        importlib.import_module(module.name)
for model in list(_subclasses(Model)):
    model.model_rebuild()

vendors.load_rules = functools.cache(vendors.load_rules)
vendors.load_rules()

jinja2.Environment.compile = _remembering(jinja2.Environment.compile, lambda _, *source: source)
_load_all = yaml.load_all
yaml.load_all = _remembering(lambda *args: list(_load_all(*args)), lambda *args: args)
library = Library()
for name in library.names("templates") + library.names("rules"):
    if name.endswith(".j2"):
        library._jinja.get_template(name.removeprefix("templates/"))
    elif name.endswith(".yaml"):
        library.documents(name)
gc.freeze()
