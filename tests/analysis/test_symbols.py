import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewbot.analysis.symbols import definition_at, symbol_at

# A line that ends in `@@ NAME` must be inside that symbol; `@@ -` inside none.
SAMPLES = {
    "a.py": """import os @@ -
class Cart: @@ Cart
    limit = 3 @@ Cart
    @cached( @@ Cart.total
        1)
    async def total(self):
        def inner():
            return "한글" @@ Cart.total.inner
        return sum(map(lambda x: x, [])) @@ Cart.total
""",
    "a.ts": """import x from "x"; @@ -
@Injectable() @@ Cart
export class Cart {
  @Get() @@ Cart.total
  async total() {
    const sum = items.map((item) => {
      return item; @@ Cart.total
    });
  }
  clear = () => {
    this.items = []; @@ Cart.clear
  };
}
export const parse = async (text: string) => {
  return 1; @@ parse
};
const api = {
  load() {}, @@ api.load
  save: function () {}, @@ api.save
};
describe("cart", () => {
  run(); @@ -
});
""",
    "a.tsx": """const Row = memo(forwardRef((props) => {
  return <b />; @@ Row
}));
""",
    "a.js": """Cart.prototype.total = function () {
  return 1; @@ Cart.total
};
module.exports.load = () => 1; @@ load
module.exports = function handle() {}; @@ handle
class Shop { @@ Shop
  open = () => {}; @@ Shop.open
}
""",
    "a.go": """package a @@ -
type Cart struct { @@ Cart
}
func (c *Cart[K, V]) Total() int {
	go func() {
		work() @@ Cart.Total
	}()
}
func Parse() {} @@ Parse
var hook = func() {} @@ hook
""",
    "A.java": """class Cart {
  Cart() {} @@ Cart.Cart
  @Override @@ Cart.total
  int total() { return 1; }
  record Line(int a) {
    int price() { return a; } @@ Cart.Line.price
  }
}
""",
    "a.kt": """class Cart {
  @Test @@ Cart.total
  fun total(): Int {
    return 1
  }
  companion object {
    fun empty() = Cart() @@ Cart.empty
  }
}
fun <T> List<T>.second() = this[1] @@ second
""",
    "a.rs": """impl<T> fmt::Display for shop::Cart<T> {
    #[inline] @@ Cart.fmt
    fn fmt(&self) {}
}
mod tests {
    fn works() {} @@ tests.works
}
""",
    "a.rb": """module Shop
  class Cart < Base
    has_many :items @@ Shop.Cart
    def self.empty?
      true @@ Shop.Cart.empty?
    end
  end
end
""",
    "a.php": """<?php
namespace App; @@ -
class Cart {
    #[Pure] @@ Cart.total
    public function total() {}
}
function parse() {} @@ parse
""",
    "a.cs": """namespace App {
  class Cart {
    [Pure] @@ Cart.Total
    int Total() => 1;
    int Count { get { return 1; } } @@ Cart.Count
  }
}
""",
    "a.c": """#define TWICE(x) (2 * (x)) @@ TWICE
struct cart *current; @@ -
static char *
parse(const char *text) { @@ parse
}
typedef struct {
  int a; @@ point
} point;
""",
    "a.CPP": """namespace shop {
template <class T> @@ Cart.total
T& Cart<T>::total() const {}
class EXPORT Shop {
  int open() { return 1; } @@ Shop.open
};
TEST(Cart, Total) {} @@ TEST.Cart.Total
}
""",
}


def unmarked(sample):
    parts = [line.partition(" @@ ") for line in sample.splitlines()]
    names = {n: None if name == "-" else name for n, (_, _, name) in enumerate(parts, 1) if name}
    return [code + "\n" for code, _, _ in parts], names


@pytest.mark.parametrize("path", SAMPLES)
@pytest.mark.parametrize("moved", [0, 7])
def test_names_the_innermost_definition_wherever_it_stands(path, moved):
    lines, names = unmarked(SAMPLES[path])
    text = "\n" * moved + "".join(lines)
    assert {line: symbol_at(path, text, line + moved) for line in names} == names


def test_a_definition_runs_from_its_decorator_to_its_last_line():
    text = "".join(unmarked(SAMPLES["a.py"])[0]) + "\n\nx = 1\n"
    assert definition_at("a.py", text, 9) == range(4, 10)
    assert definition_at("a.py", text, 12) is None


@pytest.mark.parametrize("path", ["a.sql", "Dockerfile", "a.vue", "a.yml", "a.swift"])
def test_other_files_have_no_symbols(path):
    assert symbol_at(path, "def f():\n  pass\n", 2) is None


@given(st.sampled_from(sorted(SAMPLES)), st.data())
def test_broken_code_gives_a_definition_around_the_line_or_none(path, data):
    whole = "".join(unmarked(SAMPLES[path])[0])
    start, stop = sorted(data.draw(st.integers(0, len(whole))) for _ in range(2))
    text, line = whole[:start] + whole[stop:], data.draw(st.integers(-1, 30))
    lines = definition_at(path, text, line)
    assert (lines is None) == (symbol_at(path, text, line) is None)
    assert lines is None or line in lines
