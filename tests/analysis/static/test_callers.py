import pytest

from tests.analysis.sources import Tree
from tests.analysis.static.changes import review

PACKAGE = {"shop/__init__.py": "", "shop/billing.py": "def charge(user, amount):\n    pass\n"}
RENAMED = {"shop/billing.py": "def collect(user, amount):\n    pass\n"}
NEW_SIGNATURE = {"shop/billing.py": "def charge(user, amount, currency):\n    pass\n"}
ACCOUNT = """class Account:
    def __init__(self, owner):
        pass

    def close(self):
        self.flush()

    def flush(self):
        pass
"""


@pytest.mark.parametrize(
    ("code", "line"),
    [
        ("from shop.billing import charge", 1),
        ("from .billing import charge as pay\npay(1, 2)", 1),
        ("from . import billing\nbilling.charge(1, 2)", 2),
        ("import shop.billing\nshop.billing.charge(1, 2)", 2),
        ("import shop.billing as b\nhandlers = [b.charge]", 2),
        ("type Id = int\ndef f[T](x: T):\n    from shop.billing import charge", 3),
    ],
)
def test_a_renamed_function_breaks_its_users(found, code, line):
    assert found(PACKAGE | {"shop/views.py": code}, RENAMED) == [f"py-removed-but-used shop/views.py:{line}!"]


@pytest.mark.parametrize(
    "code",
    [
        "from stripe import charge\ncharge(1)",
        "def charge(): pass\ncharge()",
        "from shop import billing\ndef f(billing):\n    billing.charge(1)",
        "from shop import billing\ndef f(rows):\n    for billing in rows:\n        billing.charge(1)",
        "from shop import billing\ndef f():\n    with open('a') as billing:\n        billing.charge(1)",
        "from shop import billing\nx = [billing.charge(1) for billing in []]",
        "try:\n    from shop.billing import charge\nexcept ImportError:\n    charge = None",
        "from shop import billing\nwith raises((TypeError, AttributeError)):\n    billing.charge(1, 2)",
        "# billing.charge(1)\ntext = 'billing.charge(1)'",
    ],
)
@pytest.mark.parametrize("change", [RENAMED, NEW_SIGNATURE])
def test_other_things_of_that_name_are_left_alone(found, code, change):
    assert found(PACKAGE | {"shop/views.py": code}, change) == []


@pytest.mark.parametrize(
    "billing",
    [
        "from shop.core import charge\n",
        "from shop.core import *\n",
        "from elsewhere import *\n",
        "def __getattr__(name):\n    pass\n",
        "def collect(user, amount):\n    pass\ncharge = collect\n",
        "def charge(user, amount, currency='EUR'):\n    pass\n",
        "def charge(*args, **options):\n    pass\n",
        "from shop.core import inject\n@inject\ndef charge(user, amount, database):\n    pass\n",
    ],
)
def test_a_name_that_still_works_is_no_break(found, billing):
    old = PACKAGE | {"shop/views.py": "from shop.billing import charge\ncharge(1, 2)"}
    core = "def charge(user, amount): pass\ndef inject(f): pass\n"
    assert found(old, {"shop/billing.py": billing, "shop/core.py": core}) == []


@pytest.mark.parametrize(
    ("parameters", "call", "error"),
    [
        ("user, amount, currency", "1, 2", "missing a required argument: 'currency'"),
        ("user", "1, 2", "too many positional arguments"),
        ("user, *, amount=0", "1, 2", "too many positional arguments"),
        ("user, total=0", "*rest, amount=2", "unexpected keyword argument 'amount'"),
    ],
)
def test_a_call_that_no_longer_fits_is_a_break(parameters, call, error):
    old = PACKAGE | {
        "shop/__init__.py": "from .billing import charge\n",
        "jobs/nightly.py": f"from shop import charge as pay\npay({call})\n",
    }
    [finding] = review(old, {"shop/billing.py": f"def charge({parameters}):\n    pass\n"}).findings
    assert (finding.place, finding.quote, finding.certain) == ("jobs/nightly.py:2", f"pay({call})", True)
    assert error in finding.problem and "shop/billing.py" in finding.problem


def test_calls_that_were_updated_unpack_or_were_already_wrong_pass(found):
    views = "from shop.billing import charge\ncharge(**options)\ncharge()\ncharge(1, 2)\n"
    old = PACKAGE | {"shop/views.py": "options = {}\n" + views}
    new = NEW_SIGNATURE | {"shop/views.py": "options = {}\n" + views.replace("1, 2", "1, 2, 3")}
    assert found(old, new) == []


def test_many_users_make_one_finding():
    old = PACKAGE | {f"shop/{name}.py": "from shop.billing import charge\n" for name in "abc"}
    [finding] = review(old, RENAMED).findings
    assert finding.file == "shop/a.py" and "shop/b.py:1, shop/c.py:1" in finding.problem


@pytest.mark.parametrize(
    "code", ["import shop.billing", "from shop import billing", "from .billing import *"]
)
def test_a_deleted_module_breaks_its_importers(found, code):
    old = {f"backend/{path}": text for path, text in (PACKAGE | {"shop/views.py": code}).items()}
    assert found(old, {"backend/shop/billing.py": None}) == ["py-removed-but-used backend/shop/views.py:1!"]


def test_a_module_may_become_a_package_or_an_extension(found):
    old = PACKAGE | {"shop/views.py": "from shop.billing import charge\n"}
    for path in ("shop/billing/__init__.py", "shop/billing.pyx"):
        assert found(old, {"shop/billing.py": None, path: PACKAGE["shop/billing.py"]}) == []


def test_a_moved_file_loses_its_relative_imports(found):
    views = "from .billing import charge\n"
    moved = {"shop/web/views.py": views, "shop/web/__init__.py": ""}
    result = found(PACKAGE | {"shop/views.py": views}, moved, renames={"shop/web/views.py": "shop/views.py"})
    assert result == ["py-removed-but-used shop/web/views.py:1!"]


def test_scripts_of_one_name_in_different_folders_are_different_modules(found):
    old = {"a/util.py": "def f(): pass\n", "b/util.py": "def f(): pass\n", "b/run.py": "from util import f\n"}
    assert found(old, {"a/util.py": "x = 1\n"}) == []
    assert found(old, {"b/util.py": "x = 1\n"}) == ["py-removed-but-used b/run.py:1!"]


def test_changed_constructors_and_methods_break_their_callers(found):
    user = "from bank import Account\ndef f():\n    account = Account('a')\n    account.close()\n"
    old = {"bank.py": ACCOUNT, "app.py": user}

    def edited(before, after):
        return found(old, {"bank.py": ACCOUNT.replace(before, after)})

    assert edited("owner", "owner, bank") == ["py-call-no-longer-fits app.py:3!"]
    assert edited("close(self", "close(self, reason") == ["py-call-no-longer-fits app.py:4!"]
    assert edited("def close", "def shut") == ["py-removed-but-used app.py:4!"]
    assert edited("def flush", "def save") == ["py-removed-but-used bank.py:6!"]
    assert edited("flush(self", "flush(self, force") == ["py-call-no-longer-fits bank.py:6!"]


def test_prose_is_no_assignment(found):
    old = {"bank.py": ACCOUNT, "notes.py": '"""Tests for Account.flush, the same as self.flush()."""\n'}
    assert found(old, {"bank.py": ACCOUNT.replace("def flush", "def save")}) == [
        "py-removed-but-used bank.py:6!"
    ]


def test_a_subclass_with_several_bases_inherits_the_constructor(found):
    child = "from abc import ABC\nfrom bank import Account\nclass Child(Account, ABC): pass\n"
    old = {"bank.py": ACCOUNT, "child.py": child, "app.py": "from child import Child\nChild('a')\n"}
    new = {"bank.py": ACCOUNT.replace("(self, owner)", "(self, owner, bank)")}
    assert found(old, new) == ["py-call-no-longer-fits app.py:2!"]


def test_a_method_may_move_to_a_base_class(found):
    without = ACCOUNT.replace("def flush", "def other").replace("Account:", "Account(Base):")
    for base in ("from orm import Base\n", "class Base:\n    def flush(self): pass\n"):
        assert found({"bank.py": ACCOUNT}, {"bank.py": base + without}) == []


def test_a_new_required_field_breaks_a_dataclasss_callers(found):
    model = "from dataclasses import dataclass\n@dataclass\nclass Item:\n    name: str\n"
    old = {"model.py": model, "app.py": "from model import Item\nItem(name='a')\n"}
    assert found(old, {"model.py": model + "    price: int\n"}) == ["py-call-no-longer-fits app.py:2!"]
    assert found(old, {"model.py": model + "    price: int = 0\n"}) == []


def test_an_import_for_type_checkers_cannot_block(found):
    code = "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    from shop.billing import charge\n"
    assert found(PACKAGE | {"shop/views.py": code}, RENAMED) == ["py-removed-but-used shop/views.py:3"]


def test_circular_imports_end(found):
    old = {
        "a.py": "from b import *\ndef f(): pass\n",
        "b.py": "from a import *\n",
        "c.py": "from b import f\n",
    }
    assert found(old, {"a.py": "from b import *\n"}) == ["py-removed-but-used c.py:1!"]
    assert found(old, {"a.py": "from b import f\n"}) == []


def test_a_dropped_re_export_breaks_those_who_relied_on_it(found):
    old = PACKAGE | {
        "shop/__init__.py": "from .billing import charge\n",
        "shop/views.py": "from . import charge\n",
    }
    assert found(old, {"shop/__init__.py": ""}) == ["py-removed-but-used shop/views.py:1!"]


def test_a_package_that_left_may_now_be_a_dependency(found):
    old = PACKAGE | {"app.py": "from shop.billing import charge\n"}
    assert found(old, dict.fromkeys(PACKAGE)) == ["py-removed-but-used app.py:1"]
    loose = {"shop/billing.py": "def f(): pass\n", "app.py": "from shop import billing\n"}
    assert found(loose, {"shop/billing.py": None}) == ["py-removed-but-used app.py:1"]


def test_breaks_are_found_when_no_syntax_tree_is_kept(found, monkeypatch):
    monkeypatch.setattr("reviewbot.analysis.static.callers.trees._KEPT_CHARACTERS", 0)
    users = {f"shop/{name}.py": "from shop import billing\nbilling.charge(1, 2)" for name in "ab"}
    assert found(PACKAGE | users, NEW_SIGNATURE) == ["py-call-no-longer-fits shop/a.py:2!"]
    assert "shop/b.py" in str(review(PACKAGE | users, NEW_SIGNATURE).findings)


def test_a_package_may_not_import_its_own_deleted_submodule(found):
    old = PACKAGE | {"shop/__init__.py": "from . import billing\n"}
    assert found(old, {"shop/billing.py": None}) == ["py-removed-but-used shop/__init__.py:1!"]


def test_an_optional_module_may_go(found):
    code = "try:\n    import shop.billing\n    shop.billing.charge(1, 2)\nexcept ImportError: pass\n"
    assert found(PACKAGE | {"a.py": code}, {"shop/billing.py": None}) == []


@pytest.mark.parametrize(
    "store", ["self.flush, self.x = owner", "(self.flush, *rest) = owner", "with owner as self.flush: pass"]
)
def test_a_method_may_become_an_attribute(found, store):
    new = ACCOUNT.replace("def flush", "def other").replace("pass", store, 1)
    assert found({"bank.py": ACCOUNT}, {"bank.py": new}) == []


@pytest.mark.parametrize(
    ("block", "removed", "unfit"),
    [
        ("try:\n    CALL\nexcept (ValueError, TypeError): pass", "!", None),
        ("try:\n    CALL\nexcept AttributeError: pass", None, "!"),
        ("with raises(TypeError):\n    CALL", "", None),
        ("with suppress(OSError):\n    CALL", "", ""),
        ("with suppress(Exception):\n    CALL", None, None),
        ("with suppress_emails():\n    CALL", "!", "!"),
    ],
)
def test_only_a_handler_for_its_own_error_excuses_a_break(found, block, removed, unfit):
    old = PACKAGE | {"a.py": "from shop import billing\n" + block.replace("CALL", "billing.charge(1, 2)")}
    assert found(old, RENAMED) == [f"py-removed-but-used a.py:3{removed}"] * (removed is not None)
    assert found(old, NEW_SIGNATURE) == [f"py-call-no-longer-fits a.py:3{unfit}"] * (unfit is not None)


def test_a_break_is_followed_through_an_alias_and_a_subclass(found):
    alias = {
        "shop/__init__.py": "from .billing import charge as pay\n",
        "a.py": "import shop\nshop.pay(1, 2)",
    }
    assert found(PACKAGE | alias, NEW_SIGNATURE) == ["py-call-no-longer-fits a.py:2!"]
    old = {
        "bank.py": ACCOUNT,
        "kinds.py": "import bank\nclass Joint(bank.Account): pass\n",
        "a.py": "from kinds import Joint\nJoint('a')\n",
    }
    assert found(old, {"bank.py": ACCOUNT.replace("owner", "owner, bank")}) == [
        "py-call-no-longer-fits a.py:2!"
    ]


def test_a_removed_name_is_followed_through_a_star_import(found):
    old = PACKAGE | {"a.py": "from shop.billing import *\ncharge(1, 2)\n"}
    [finding] = review(old, RENAMED).findings
    assert finding.place == "a.py:2" and "shop/billing.py" in finding.problem
    shadowed = {path: text.replace("charge", "max") for path, text in old.items()}
    assert found(shadowed, RENAMED) == []


def test_a_class_that_lost_its_constructor_takes_no_arguments(found):
    old = {"bank.py": ACCOUNT, "a.py": "from bank import Account\nAccount('a')\n"}
    new = ACCOUNT.replace("__init__", "_init_")
    assert found(old, {"bank.py": new}) == ["py-call-no-longer-fits a.py:2!"]
    assert found(old, {"bank.py": "from orm import Base\n" + new.replace("Account:", "Account(Base):")}) == []


def test_many_broken_uses_need_no_more_searches_than_one(monkeypatch):
    searches, search = [], Tree.files_with
    monkeypatch.setattr(Tree, "files_with", lambda *args: searches.append(args) or search(*args))
    assert review(
        PACKAGE | {"a.py": "from shop import billing\n" + "billing.charge(1, 2)\n" * 20}, RENAMED
    ).findings
    assert len(searches) < 5


def test_an_ignore_in_a_changed_file_that_was_skipped_is_not_trusted():
    code = "from shop.billing import charge  # reviewbot: ignore[py-removed-but-used] unused\n"
    assert review(PACKAGE | {"a.py": code}, RENAMED).findings == []
    assert [f.excuse for f in review(PACKAGE | {"a.py": code}, RENAMED, skipped={"a.py"}).findings] == [
        "unused"
    ]
