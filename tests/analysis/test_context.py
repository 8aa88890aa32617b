import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewbot.analysis.context import gather
from reviewbot.analysis.context.selection import MAX_BYTES
from reviewbot.core.change import SourceFile
from reviewbot.core.text import split_lines
from tests.analysis.sources import Tree, source

CART = """from shop.prices import parse_price


class Cart:
    def total(self, items):
        amount = 0
        for item in items:
            amount += item
        return amount

    def clear_items(self):
        self.items = []
"""
SHOP = {
    "shop/cart.py": CART,
    "shop/prices.py": "def parse_price(text):\n    return int(text)\n",
    "shop/pay.py": "from shop.cart import Cart\n\n\ndef pay(basket: Cart):\n    return basket.total([])\n",
    "other/prices.py": "def parse_price(text):\n    return 0\n",
    "other/report.py": 'def report(rows):\n    """basket.total()"""\n    return rows.total()  # Cart\n',
    "tests/test_cart.py": "from shop.cart import Cart\n\n\ndef test_it():\n    Cart().total([])\n",
}
EDIT = {"shop/cart.py": CART.replace("+= item", "+= parse_price(item)")}


def contexts(base, head):
    return gather([source(path, text, base.get(path)) for path, text in head.items()], Tree(base | head))


def picked(base, head):
    """Of the first changed file."""
    return [(excerpt.path, excerpt.why) for excerpt in next(iter(contexts(base, head).values())).excerpts]


def shown(path, old, new):
    return {number for span in contexts({path: old}, {path: new})[path].spans for number in span}


def test_an_edit_gets_its_function_what_it_calls_its_caller_and_its_test():
    found = contexts(SHOP, EDIT)["shop/cart.py"]
    assert found.spans == (range(4, 10),)
    assert [(excerpt.path, excerpt.why, excerpt.start, len(excerpt.lines)) for excerpt in found.excerpts] == [
        ("shop/prices.py", "defines parse_price", 1, 2),
        ("shop/pay.py", "calls Cart.total", 4, 2),
        ("tests/test_cart.py", "tests Cart.total", 4, 2),
    ]


# For each language: the changed file, in which `1 + 1` becomes the call; what it calls; and its caller.
LANGUAGES = {
    "ts": (
        'import { parsePrice } from "./prices.js";\nclass Cart {\n  total() {\n    1 + 1;\n  }\n}\n',
        "parsePrice()",
        "export const parsePrice = () => {\n  return 2;\n};\n",
        'import { Cart } from "./cart";\nfunction pay(c: Cart) {\n  return `${c.total()}`;\n}\n',
    ),
    "js": (
        'const prices = require("./prices");\nclass Cart {\n  total() {\n    return 1 + 1;\n  }\n}\n',
        "prices.parsePrice()",
        "exports.parsePrice = function () {\n  return 2;\n};\n",
        'const Cart = require("./cart");\nconst c = new Cart();\nc.total();\n',
    ),
    "go": (
        "package shop\nfunc (c *Cart) total() int {\n\treturn 1 + 1\n}\n",
        "parsePrice()",
        "package shop\nfunc parsePrice() int {\n\treturn 2\n}\n",
        "package shop\nfunc pay(c *Cart) int {\n\treturn c.total()\n}\n",
    ),
    "java": (
        "class Cart {\n  int total() {\n    return 1 + 1;\n  }\n}\n",
        "Prices.parsePrice()",
        "class Prices {\n  static List<Integer> parsePrice() {\n    return 2;\n  }\n}\n",
        "class Pay {\n  int pay(Cart c) {\n    return c.total();\n  }\n}\n",
    ),
    "kt": (
        "class Cart {\n  fun total(): Int {\n    return 1 + 1\n  }\n}\n",
        "parsePrice()",
        "internal fun parsePrice(): Int {\n  return 2\n}\n",
        "fun pay(c: Cart) = c.total()\n",
    ),
    "rs": (
        "use crate::prices::parse_price;\nimpl Cart {\n    fn total(&self) {\n        1 + 1\n    }\n}\n",
        "parse_price()",
        "pub(crate) fn parse_price<'a>() -> u8 {\n    return 2;\n}\n",
        "fn pay(c: &Cart) -> u8 {\n    c.total()\n}\n",
    ),
    "rb": (
        "class Cart\n  def total\n    1 + 1\n  end\nend\n",
        "Prices.parse_price",
        "module Prices\n  def self.parse_price\n    return 2\n  end\nend\n",
        "def pay\n  c = Cart.new\n  c.total\nend\n",
    ),
    "php": (
        "<?php\nclass Cart\n{\n    public function total()\n    {\n        return 1 + 1;\n    }\n}\n",
        "Prices::parsePrice()",
        "<?php\nclass Prices\n{\n    static function parsePrice()\n    {\n        return 2;\n    }\n}\n",
        "<?php\nfunction pay(Cart $c)\n{\n    return $c->total();\n}\n",
    ),
    "cs": (
        "class Cart\n{\n    public int total()\n    {\n        return 1 + 1;\n    }\n}\n",
        "Prices.ParsePrice()",
        "class Prices\n{\n    public static int ParsePrice()\n    {\n        return 2;\n    }\n}\n",
        "class Pay\n{\n    int Run(Cart c) => c.total();\n}\n",
    ),
    "c": (
        "int total(void)\n{\n    return 1 + 1;\n}\n",
        "parse_price()",
        "int parse_price(void);\nint\nparse_price(void)\n{\n#if A\n    return 2;\n#endif\n}\n",
        "int pay(void)\n{\n    return total();\n}\n",
    ),
    "cpp": (
        "int Cart::total() const {\n  return 1 + 1;\n}\n",
        "shop::ParsePrice()",
        "namespace shop {\nstd::vector<int> ParsePrice() {\n  return 2;\n}\n}\n",
        "int pay(const Cart& c) {\n  return c.total();\n}\n",
    ),
}


@pytest.mark.parametrize("extension", LANGUAGES)
def test_definitions_and_callers_are_found_in_each_language(extension):
    cart, call, prices, pay = LANGUAGES[extension]
    base = {f"src/cart.{extension}": cart, f"src/prices.{extension}": prices, f"src/pay.{extension}": pay}
    (found,) = contexts(base, {f"src/cart.{extension}": cart.replace("1 + 1", call)}).values()
    definition, caller = found.excerpts
    assert definition.why.startswith("defines ") and "return 2" in "".join(definition.lines)
    assert (caller.path, caller.why.split()[0]) == (f"src/pay.{extension}", "calls")


def test_the_caller_that_a_new_signature_forgot_comes_first_and_updated_ones_are_left_out():
    callers = {f"shop/a{n}.py": SHOP["shop/pay.py"] for n in range(10)}
    head = {"shop/cart.py": EDIT["shop/cart.py"].replace("items):", "items, tax):")}
    head |= {path: text.replace("[]", "[], 1") for path, text in callers.items()}
    found = picked(SHOP | callers, head)
    assert found[0] == ("shop/pay.py", "calls Cart.total")
    assert not callers.keys() & dict(found).keys()


def test_a_new_signature_shows_overrides_and_a_constructor_shows_who_builds_the_class():
    old = "class Cart:\n    def __init__(self):\n        pass\n\n    def total(self):\n        pass\n"
    gift = "from shop.cart import Cart\n\n\nclass Gift(Cart):\n    def total(self):\n        return 0\n"
    base = {"shop/cart.py": old, "shop/gift.py": gift, "a.py": "from shop import cart\n\ncart.Cart()\n"}
    found = picked(base, {"shop/cart.py": old.replace("self)", "self, tax)")})
    assert found == [("a.py", "calls Cart"), ("shop/gift.py", "overrides Cart.total")]


@pytest.mark.parametrize("new", [None, "RATE = 1\n"])
def test_users_of_a_removed_function_or_deleted_file_are_shown(new):
    found = picked(SHOP | EDIT, {"shop/prices.py": new})
    assert found == [("shop/cart.py", f"{verb} parse_price (removed)") for verb in ("calls", "imports")]


def test_a_function_that_moved_breaks_only_those_who_look_in_the_old_place():
    head = {"shop/prices.py": "", "shop/money.py": SHOP["shop/prices.py"]}
    assert picked(SHOP | EDIT, head)
    assert not picked(SHOP | EDIT, head | {"shop/cart.py": EDIT["shop/cart.py"].replace("prices", "money")})
    assert not picked(SHOP | EDIT, head | {"shop/prices.py": "from shop.money import parse_price\n"})


def test_a_renamed_module_shows_who_imports_the_old_path():
    text = SHOP["shop/prices.py"]
    tree = Tree(SHOP | {"shop/prices.py": None, "shop/money.py": text})
    (found,) = gather([source("shop/money.py", text, text, old_path="shop/prices.py")], tree).values()
    assert [(excerpt.path, excerpt.why) for excerpt in found.excerpts] == [
        ("shop/cart.py", "imports parse_price (moved)")
    ]


def test_a_definition_in_the_same_file_is_shown_unless_it_is_on_show_or_new():
    head = {"shop/cart.py": CART.replace("amount = 0", "amount = self.clear_items()")}
    assert picked(SHOP, head)[0] == ("shop/cart.py", "defines Cart.clear_items")
    both = {"shop/cart.py": head["shop/cart.py"].replace("= []", "= ()")}
    assert "shop/cart.py" not in dict(picked(SHOP, both))
    base = {path: text for path, text in SHOP.items() if path != "shop/prices.py"}
    assert (
        "defines parse_price"
        not in dict(picked(base, EDIT | {"shop/prices.py": SHOP["shop/prices.py"]})).values()
    )


@pytest.mark.parametrize(
    "line", ["thing.get()", "thing.load_rows()", "json.dump_all()", "print('only_one()')"]
)
def test_common_ambiguous_foreign_and_quoted_names_give_nothing(line):
    body = "    def get(self): pass\n    def load_rows(self): pass\n"
    base = {f"x/m{n}.py": f"class M{n}:\n{body}" for n in range(3)}
    base |= {"x/one.py": "def dump_all(): pass\ndef only_one(): pass\n", "a.py": "import json\n"}
    assert picked(base, {"a.py": f"import json\n{line}\n"}) == []


def test_a_common_method_is_found_through_its_type():
    base = {
        "x/store.py": "class Store:\n    def get(self):\n        return 1\n",
        "x/b.py": "def get(): pass\n",
    }
    new = "from x.store import Store\n\n\ndef f(s: Store):\n    pass\n"
    found = picked(base | {"a.py": new}, {"a.py": new.replace("pass", "s.get()")})
    assert found == [("x/store.py", "defines Store.get")]


def test_a_comment_alters_nothing():
    assert picked(SHOP, {"shop/cart.py": CART.replace("= 0\n", "= 0\n        # Sums.\n")}) == []


def test_settings_constants_and_columns_are_found_by_word():
    base = {
        "app.yml": "name: a\nretry_limit: 3\npool.size: 4\n",
        "limits.py": "MAX_ROWS = 5\n",
        "a.py": "from limits import *\nc['retry_limit']\nc['pool.size']\nf(MAX_ROWS)\nrow.old_total\n",
        "prod.yml": "retry_limit: 9\n",
        "README.md": "retry_limit\n",
    }
    assert picked(base, {"app.yml": "name: b\npool.size: 5\n"}) == [
        ("a.py", "uses retry_limit (removed)"),
        ("a.py", "uses pool.size"),
    ]
    assert picked(base, {"limits.py": "MAX_ROWS = 0\n"}) == [("a.py", "uses MAX_ROWS")]
    assert picked(base, {"1.sql": "ALTER TABLE a DROP COLUMN old_total;\n"}) == [
        ("a.py", "uses old_total (removed)")
    ]


def test_a_huge_function_gets_its_first_line_and_a_window():
    old = "def long():\n" + "".join(f"    value_{n} = {n}\n" for n in range(2, 2000))
    assert shown("a.py", old, old.replace("= 900\n", "= 0\n")) == {1, *range(885, 916)}


def test_other_files_get_a_window_and_callbacks_count_as_functions():
    old = "".join(f"line {n}\n" for n in range(1, 100))
    assert shown("a.conf", old, old.replace("line 50\n", "x\n")) == set(range(35, 66))
    route = 'before();\napp.post("/", async (req) => {\n' + "  step();\n" * 30 + "  last();\n});\nafter();\n"
    assert shown("a.js", route, route.replace("last", "final")) == set(range(2, 35))


def test_lines_removed_from_the_edge_of_a_function_show_that_function():
    body = "".join(f"    step({n})\n" for n in range(20))
    assert shown("a.py", f"def f():\n{body}    check()\n", f"def f():\n{body}") == set(range(1, 22))
    assert shown("a.py", f"def f():\n{body}\n    check()\n", f"def f():\n{body}") == set(range(1, 22))
    assert shown("a.py", f"@guard\ndef f():\n{body}", f"def f():\n{body}") == set(range(1, 22))


def test_context_stays_within_its_budget_and_a_new_file_gets_less():
    body = "    x = 1\n" * 100
    base = {f"lib/m{n}.py": f"def helper_{n}():\n{body}" for n in range(40)}
    imports = "".join(f"from lib.m{n} import helper_{n}\n" for n in range(40))
    new = imports + "".join(f"helper_{n}()\n" for n in range(40))
    edited, added = (
        sum(
            len(line) + 1
            for excerpt in contexts(tree, {"a.py": new})["a.py"].excerpts
            for line in excerpt.lines
        )
        for tree in (base | {"a.py": imports}, base)
    )
    assert 0 < added < edited / 2 < MAX_BYTES / 2


def test_other_files_and_moved_lines_change_nothing_and_one_search_serves_all():
    alone = contexts(SHOP, EDIT)["shop/cart.py"]
    others = {
        "other/prices.py": "def parse_price(text):\n    return 1\n",
        "other/report.py": "x = report(1)\n",
    }
    tree = Tree(dict(reversed((SHOP | others | EDIT).items())))
    together = gather([source(path, text, SHOP[path]) for path, text in (others | EDIT).items()], tree)
    assert together["shop/cart.py"] == alone
    assert len(tree.searches) == 1

    base, head = ({path: "x = 1\n" * 50 + text for path, text in files.items()} for files in (SHOP, EDIT))
    moved = contexts(base, head)["shop/cart.py"]
    assert moved.spans == (range(54, 60),)
    assert [(excerpt.path, excerpt.why, excerpt.lines) for excerpt in moved.excerpts] == [
        (excerpt.path, excerpt.why, excerpt.lines) for excerpt in alone.excerpts
    ]


ODD_LINES = [
    "@x",
    "def initialize():",
    "function constructor() {",
    '"""',
    "/*",
    "`",
    "}",
    "",
    "  é.é(",
    "a:",
    "x" * 500,
]
ALL_LINES = sorted(
    {*ODD_LINES, *(line for parts in LANGUAGES.values() for line in "".join(parts).split("\n"))}
)
TEXTS = st.lists(st.sampled_from(ALL_LINES) | st.sampled_from(ODD_LINES), max_size=15).map("\n".join)


@given(st.sampled_from(["py", "yml", "sql", *LANGUAGES]), TEXTS, TEXTS, TEXTS)
def test_any_text_gives_real_lines(extension, old, new, other):
    path, tree = f"a.{extension}", {f"a.{extension}": new, f"b.{extension}": other}
    file = source(path, new, old)
    found = gather([file], Tree(tree))[path]
    numbers = [number for span in found.spans for number in span]
    assert numbers == sorted(set(numbers))
    assert file.change.added <= set(numbers) <= set(range(1, len(file.new_lines) + 1))
    for excerpt in found.excerpts:
        assert (
            excerpt.lines
            and list(excerpt.lines)
            == split_lines(tree[excerpt.path])[excerpt.start - 1 :][: len(excerpt.lines)]
        )


PRICES = {"shop/prices.py": SHOP["shop/prices.py"]}
DEFINES = ("shop/prices.py", "defines parse_price")


@pytest.mark.parametrize(
    "code",
    [
        "from shop.prices import *\nfrom shop.taxes import *\nparse_price(1)\n",
        "from shop import prices\nimport logging.prices\nprices.parse_price(1)\n",
        "from shop import prices as base\nbase.parse_price(1)\n",
        'from shop import prices\ntext = f"""\n{prices.parse_price(1)}\n"""\n',
    ],
)
def test_a_caller_is_found_however_it_reaches_the_function(code):
    assert picked(PRICES, {"a.py": code}) == [DEFINES]


def test_a_call_in_a_template_of_many_lines_is_a_use():
    page = "import { total } from './cart';\nconst page = `\n  a { total(1) }\n  ${total()}\n`;\n"
    old = {"cart.js": "export function total() {\n}\n", "a.js": page}
    assert picked(old, {"cart.js": old["cart.js"].replace("()", "(tax)")}) == [("a.js", "calls total")]


def test_a_rust_type_is_found_among_its_impl_blocks():
    base = {f"src/shop/{name}.rs": "impl Cart {\n}\n" for name in ("pricing", "display")}
    base["src/shop/model.rs"] = "pub struct Cart {\n    n: u8,\n}\n"
    found = picked(base, {"src/a.rs": "use crate::shop::Cart;\nfn f(c: Cart) {}\n"})
    assert found == [("src/shop/model.rs", "defines Cart")]


def test_a_constructors_new_signature_outranks_an_edit_to_its_class():
    old = "class Cart(Base):\n    x = 1\n    def __init__(self):\n        pass\n"
    base = {"cart.py": old} | {f"{n}.py": "from cart import Cart\nCart()\n" for n in "ab"}
    assert len(picked(base, {"cart.py": old.replace("Base", "Other").replace("self", "self, tax")})) == 2


def test_indentation_alters_a_python_function():
    new = CART.replace("return amount", "    return amount")
    assert ("shop/pay.py", "calls Cart.total") in picked(SHOP, {"shop/cart.py": new})


def test_a_renamed_file_shows_the_callers_of_a_new_signature():
    old = "export function computeTotal(a) {\n}\n"
    new = old.replace("(a)", "(a, tax)")
    tree = Tree({"cart.ts": new, "a.js": "import { computeTotal } from './cart';\ncomputeTotal(1);\n"})
    (found,) = gather([source("cart.ts", new, old, old_path="cart.js")], tree).values()
    assert [excerpt.why for excerpt in found.excerpts] == ["calls computeTotal"]


def test_a_longer_key_and_a_schema_do_not_hide_what_is_gone():
    base = {"app.yml": "api_url: a\n", "a.py": "c['api_url']\n"}
    for head in ({"app.yml": "api_url_v2: a\n"}, {"1.sql": 'DROP TABLE "old_data".api_url;\n'}):
        assert picked(base, head) == [("a.py", "uses api_url (removed)")]


def test_a_use_is_judged_by_what_follows_it():
    base = {"kinds.py": "class Status:\n    OPEN = 1\n"}
    code = "from kinds import Status\nx = OrderStatus.parse(1) == Status\n"
    assert picked(base, {"a.py": code}) == [("kinds.py", "defines Status")]


def test_only_go_names_a_constructor_after_its_type():
    method = "    def submit_now(self):\n        pass\n"
    base = {"x/a.py": f"class Order:\n{method}", "x/b.py": f"class NewOrder:\n{method}"}
    found = picked(base, {"a.py": "form = NewOrder()\nform.submit_now()\n"})
    assert found == [("x/b.py", "defines NewOrder.submit_now")]


def test_a_stub_with_a_comment_is_not_the_definition():
    stubs = "def parse_price(text): ...  # type: ignore\n" * 2
    base = {"shop/prices.py": stubs + PRICES["shop/prices.py"]}
    (found,) = contexts(base, {"a.py": "from shop.prices import parse_price\nparse_price(1)\n"}).values()
    assert [excerpt.start for excerpt in found.excerpts] == [3]


def test_a_file_of_only_a_byte_order_mark_has_the_line_that_git_counts():
    for status in (source("a.py", "\n"), source("a.py", None, "\n")):
        assert gather([SourceFile(status.change, "", "")], Tree({}))["a.py"].excerpts == ()


def test_every_call_site_is_shown_or_listed_and_a_test_is_shown():
    callers = {f"shop/a{n}.py": SHOP["shop/pay.py"] for n in range(5)}
    found = contexts(SHOP | callers, EDIT)["shop/cart.py"]
    (omission,) = found.omissions
    listed = {path for path, line in omission.places if line == 5}
    assert listed and not omission.has_more
    assert {e.path for e in found.excerpts} ^ listed == {
        *callers,
        "shop/pay.py",
        *PRICES,
        "tests/test_cart.py",
    }

    callers = {f"shop/a{n}.py": SHOP["shop/pay.py"] for n in range(20)}
    assert contexts(SHOP | callers, EDIT)["shop/cart.py"].omissions[0].has_more


def test_an_altered_method_shows_what_it_overrides_and_what_overrides_it():
    def kind(name, base):
        return f"class {name}({base}):\n    def total(self):\n        return 1\n"

    base = {"a.py": kind("Basket", "object"), "b.py": kind("Cart", "Basket"), "c.py": kind("Gift", "Cart")}
    found = picked(base, {"b.py": base["b.py"].replace("1", "2")})
    assert found == [("c.py", "overrides Cart.total"), ("a.py", "is overridden by Cart.total")]


def test_a_class_of_which_only_the_name_would_be_shown_gives_no_excerpt():
    methods = "".join(f"    def part_{n}(self):\n        return {n}\n" for n in range(40))
    base = {"web.py": f"class Response:\n{methods}"}
    assert picked(base, {"a.py": "from web import Response\nx: Response = Response()\n"}) == []
