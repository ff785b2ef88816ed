import subprocess
import sys

import pytest

from eca.tools.context import ToolError

# In each, line 2 defines Cart's `total`, line 3 another one, line 4 calls it, and line 5 only mentions it.
CARTS = {
    "py": "class Cart:\n  def total(): ...\ndef total(): ...\ncart.total()\nx = 'total', subtotal  # total",
    "js": "class Cart {\n total() {} }\nconst total = () => 1\ncart.total()\nx = ['total', $total] // total",
    "ts": "interface Cart {\n total(): void }\nfunction total() {}\ncart.total()\nx = `total` // total",
    "tsx": "class Cart {\n total = () => 1 }\nfunction total() {}\n<a b={cart.total()}>\ntotal</a>",
    "go": 'package a\nfunc (c *Cart[T]) total() {}\nfunc total() {}\nvar a = cart.total()\nvar b = "total" // total',
    "rs": 'impl<T> Sum for Cart<T> {\n fn total() {} }\nfn total() {}\nfn f() { dbg!(total(),\n"total"); } // total',
    "java": 'class Cart {\n int total() {} }\nclass B { int total() {}\nint a = total();\nString b = "total"; }',
    "c": 'struct Cart {\n int (*total)(void); };\nint total(void) {}\n#define SUM total()\nchar *b = "total";',
    "cpp": 'namespace a {\nint Cart<T>::total() {} }\nint total() {}\nint a = cart->total();\nauto b = "total";',
}


def places(project, tool, name):
    return [row.partition(": ")[0] for row in project.rows(tool, name=name)]


def lines(project, tool, name):
    return [int(place.split(":")[1].split()[0]) for place in places(project, tool, name)]


@pytest.mark.parametrize("suffix", CARTS)
def test_definitions_are_found_and_a_class_narrows_them(project, suffix):
    project.write({f"a.{suffix}": CARTS[suffix]})
    assert lines(project, "find_symbol", "total") == [2, 3]
    assert lines(project, "find_symbol", "Cart.total") == lines(project, "find_symbol", "Cart::total()") == [2]


@pytest.mark.parametrize("suffix", CARTS)
def test_references_are_identifiers_and_not_comments_or_strings(project, suffix):
    project.write({f"a.{suffix}": CARTS[suffix]})
    assert lines(project, "find_references", "total") == [2, 3, 4]


def test_a_result_names_the_lines_and_the_enclosing_definitions(project):
    project.write({"a.py": "\ufeffclass Café:\r\n  @property\r\n  def total(self):\r\n    return f'é{_prix}'\r\n"})
    assert project.call("find_symbol", name="Café.total").startswith("a.py:2-4 in Café:\n2\t  @property\n3\t  def")
    assert project.call("find_references", name="_prix") == "a.py:4 in Café.total: return f'é{_prix}'"


@pytest.mark.parametrize(
    ("file", "code", "name"),
    [
        ("a.js", "class A { #size = 1 }", "A.#size"),
        ("a.js", "A.prototype.$get = function () {}", "A.$get"),
        ("a.ts", "enum Size { Small }", "Size.Small"),
        ("a.rs", "enum Size { Small }", "crate::Size::Small"),
        ("a.java", "record Point(int x) {}", "Point#x"),
        ("a.go", "type Point struct { X, Y int }", "Point.Y"),
        ("a.h", "class A { ~A(); };", "A::~A"),
        ("a.cc", "bool A::operator==(A b) {}", "A::operator=="),
        ("a.c", "#define LIMIT 1", "LIMIT"),
        ("shop/cart.py", "LIMIT: int = 1", "shop.cart.LIMIT"),
    ],
)
def test_members_constants_and_odd_names_are_symbols(project, file, code, name):
    project.write({file: code + "\n"})
    (row,) = project.rows("find_symbol", name=name)
    assert row.startswith(f"{file}:1") and row.endswith(code)


@pytest.mark.parametrize(
    ("file", "code", "heading"),
    [
        ("a.py", "def total(\n    a,\n    b=1,\n) -> int:\n    pass\n", "def total( a, b=1, ) -> int:"),
        ("a.c", "int total(int a,\n          int b) {\n  return 1;\n}\n", "int total(int a, int b) {"),
        ("a.go", "func total(\n\ta int,\n) int {\n\treturn 1\n}\n", "func total( a int, ) int {"),
    ],
)
def test_a_signature_of_several_lines_is_given_whole(project, file, code, heading):
    project.write({file: code, f"other/{file}": code})  # a single definition would be shown with its body
    assert project.call("find_symbol", name="total").endswith(f": {heading}")


def test_a_variable_is_defined_where_it_is_first_assigned(project):
    code = "class A:\n  def f(self):\n    self.size = size = 1\n  def g(self):\n    self.size = 2\nsize = 3\nsize = 4"
    project.write({"a.py": code})
    assert lines(project, "find_symbol", "size") == [3, 6]


def test_local_variables_are_shown_only_when_nothing_else_has_the_name(project):
    project.write({"a.py": "def f():\n  size = 1", "b.js": "it('works', () => { const size = 1 })"})
    assert places(project, "find_symbol", "size") == ["Only local variables have this name:", "a.py:2 in f", "b.js:1"]
    project.write({"c.py": "def size(): ..."})
    assert places(project, "find_symbol", "size") == ["c.py:1"]


def test_an_inherited_method_is_found_in_its_own_class(project):
    project.write({"a.py": "class Base:\n  def total(): ...\nclass Cart(Base): ..."})
    heading, place = places(project, "find_symbol", "Cart.total")
    assert "None was found in `Cart`" in heading and place == "a.py:2 in Base"


def test_code_with_a_syntax_error_is_still_searched(project):
    project.write({"a.py": "def broken(:\n  pass\n\ndef total(): ...\n"})
    assert lines(project, "find_symbol", "total") == [4]


@pytest.mark.usefixtures("either_engine")
@pytest.mark.parametrize("tool", ["find_symbol", "find_references"])
def test_ignored_hidden_and_secret_files_are_not_parsed(project, tool):
    project.write(dict.fromkeys(["a.py", "build/b.py", "private/c.py", ".env.py"], "total = 1"))
    project.write({".gitignore": "build/", ".ecaignore": "private/"})
    assert places(project, tool, "total") == ["a.py:1"]


def test_a_search_that_stops_early_or_skips_a_file_says_so(project):
    project.write({"a.js": "x\n" + " " * 2_000_000, "b.py": "x\n" * 1500, "c.py": "x"})
    result = project.call("find_references", {"output_chars": 1000}, name="x")
    assert "Stopped in b.py, with 1 more file" in result and "Too large to parse, or unreadable: a.js" in result
    assert "more results not shown" in result and len(result) <= 1000


@pytest.mark.parametrize("tool", ["find_symbol", "find_references"])
def test_an_unknown_or_malformed_name_points_to_grep(project, tool):
    assert "`grep`" in project.call(tool, name="absent")
    for name in ["", "get_*", "two words", "Cart."]:
        with pytest.raises(ToolError, match="one identifier"):
            project.call(tool, name=name)


def test_only_the_grammars_of_files_that_can_match_are_loaded(project):
    project.write({"a.py": "total = 1", "b.go": "package b"})
    script = """if True:
        import pathlib, sys
        from eca.config.harness import default_harness
        from eca.tools.context import ToolContext
        from eca.tools.search.symbols import find_symbol
        find_symbol(ToolContext(pathlib.Path(sys.argv[1]), default_harness().tools), "total")
        print(*(name for name in sys.modules if name.startswith("tree_sitter_") and "." not in name))
    """
    assert subprocess.check_output([sys.executable, "-c", script, project.root], text=True) == "tree_sitter_python\n"
