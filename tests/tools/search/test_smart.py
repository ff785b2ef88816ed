import json
import re

import pytest

from eca.tools.context import ToolError
from eca.tools.registry import TOOLS

# Every line holds `gem`, so a template must pick its own lines and pass over the rest.
ECMASCRIPT = """
import        import { a } from 'gem';
import        const b = require('gem');
import        export * from 'gem';
def           function gem() {}
def           const f = { gem: () => 1 };
def           class A { gem() {} }
def           class B { gem = () => 1; }
class         class Gem {}
decorator     class C { @gem m() {} }
call          a.b.gem(1);
call          new Gem();
assignment    const { x: [gem] } = a;
assignment    this.gem += 1;
exception     throw gem;
exception     try {} catch (gem) {
-             use(gem); }
string        use(`a gem`);
comment       /* gem */
todo          // TODO gem
"""
TYPESCRIPT = (
    ECMASCRIPT
    + """\
class         interface Gem {}
class         type Gem = number;
class         enum Gem {}
def           abstract class D { abstract gem(): void; }
assignment    class E { private gem: number = 1; }
"""
)
C = """
import        #include <gem.h>
def           static char **gem(int a) { return 0; }
def           #define GEM(a) a
-             int gem(int a);
class         struct gem { int a; };
class         typedef int (*gem)(int);
-             struct gem *one;
decorator     int old(void) __attribute__((gem));
call          void f(void) { p->gem(1); }
assignment    int *gem[2] = {0};
assignment    void g(void) { p->gem = 1; }
string        char *s = "a gem";
comment       /* gem */
todo          // FIXME gem
"""
SAMPLES = {
    "py": """
import        import gem
import        from a import gem
def           async def gem(): ...
class         class Gem: ...
decorator     @a.gem
-             def f(gem): ...
call          a.gem(1)
assignment    a, (b, gem) = c
assignment    self.gem[0] += 1
-             a = gem
exception     raise gem
-             try: gem
exception     except Gem:
-                 gem
string        f('a gem')
comment       # gem
todo          # TODO: gem
""",
    "js": ECMASCRIPT + "call          <Gem />;\n",
    "ts": TYPESCRIPT,
    "tsx": TYPESCRIPT + "call          <Gem>a</Gem>;\n",
    "go": """
-             package gem
import        import "a/gem"
def           func gem() {}
def           func (c *Cart) Gem() {}
class         type Gem struct{}
call          func f() { a.Gem(1) }
call          func g() { a.Gem[int](1) }
assignment    func h() { a, gem := 1, 2 }
assignment    const a, gem = 1, 2
exception     func i() { panic(gem) }
string        var s = `a gem`
comment       // gem
todo          // TODO(ann): gem
""",
    "rs": """
import        use a::gem;
def           fn gem<T>() {}
def           macro_rules! gem { () => {} }
class         struct Gem;
class         trait Gem {}
decorator     #[derive(Gem)]
-             fn e(gem: u8) {}
call          fn f() { a::gem::<u8>(1); }
call          fn g() { assert!(a.gem(1)); }
assignment    fn h() { let (a, mut gem) = b; }
-             fn i() { let Gem(a) = b; }
assignment    const GEM: u8 = 1;
exception     fn j() { Err(gem) }
string        const S: &str = r"a gem";
comment       /// gem
todo          // TODO gem
""",
    "java": """
import        import a.Gem;
class         class Gem {
def           int gem() { return 1; }
decorator     @Gem
call          void f() { a.gem(1); }
call          void g() { new a.Gem<T>(); }
assignment    int gem = 1;
exception     void h() throws Gem {}
exception     void i() { try {} catch (Gem e) {
-             use(gem); } }
string        String s = "a gem";
comment       /** gem */
todo          // TODO gem
class         record Gem(int a) {} }
""",
    "c": C,
    "cpp": C
    + """\
import        using namespace gem;
class         template <class T> class Gem {};
def           template <class T> T &Cart<T>::gem() {}
call          void h() { a::gem<int>(1); }
exception     void i() { throw gem; }
string        auto r = R"(a gem)";
""",
}
# Where a line is rightly of two kinds.
ALSO = {
    "comment": r"TODO|FIXME",
    "string": r"(from |require\(|import )['\"]",
    "assignment": r"gem = \(\) =>",
}


def labelled(suffix):
    return [(line[:14].strip(), line[14:]) for line in SAMPLES[suffix].strip("\n").split("\n")]


def numbers(result):
    return sorted(int(number) for number in re.findall(r"^[\w.]+:(?:\d+-)?(\d+)", result, re.MULTILINE))


@pytest.mark.parametrize(
    ("suffix", "template"),
    [(suffix, label) for suffix in SAMPLES for label in sorted({label for label, _ in labelled(suffix)} - {"-"})],
)
def test_a_template_finds_its_own_kind_of_code_and_no_other(project, suffix, template):
    lines = labelled(suffix)
    project.write({f"a.{suffix}": "".join(f"{code}\n" for _, code in lines)})
    shown = {row.partition(": ")[2] for row in project.rows("smart_search", query="gem", template=template)}
    also = re.compile(ALSO.get(template, "(?!)"))
    assert shown == {code for label, code in lines if label == template or also.search(code)}


@pytest.mark.parametrize(
    ("query", "template", "expected"),
    [
        ("PRICE", "def", [1, 2]),
        ("get*price", "def", [1]),
        ("g.*t*p*e", "def", [1]),
        ("get_|tax", "def", [1, 3]),
        ("def tax(", "def", [3]),
        ("", "def", [1, 2, 3]),
        ("os.path.join", "call", [1]),
        ("*", "todo", [3]),
        ("join(", None, [1, 2]),
    ],
)
def test_queries_mean_what_a_model_expects(project, query, template, expected):
    project.write({"a.py": "def get_price(): os.path.join()\ndef price(): ''.join()\ndef tax(): ...  # XXX\n"})
    assert numbers(project.call("smart_search", query=query, template=template)) == expected


def test_whole_names_come_before_parts_of_names(project):
    project.write({"a.py": "def prices(): ...", "b.py": "def price(): ..."})
    assert [row[:4] for row in project.rows("smart_search", query="price", template="def")] == ["b.py", "a.py"]


@pytest.mark.parametrize(
    ("lang", "expected"), [("py", "py"), ("TypeScript", "ts tsx"), ("ts", "ts tsx"), ("c++", "cc h"), ("c", "c h")]
)
def test_a_language_may_be_named_by_an_alias(project, lang, expected):
    project.write({f"a.{suffix}": "gem" for suffix in ["py", "js", "ts", "tsx", "c", "cc", "h"]})
    assert [row.split(":")[0][2:] for row in project.rows("smart_search", query="gem", lang=lang)] == expected.split()


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ({"lang": "ruby"}, "is one of python"),
        ({"lang": "go", "template": "decorator"}, "does not apply"),
        ({"path": "a.rb"}, "Use `grep`"),
    ],
)
def test_what_cannot_be_parsed_is_refused_with_a_remedy(project, arguments, remedy):
    project.write({"a.rb": "gem"})
    with pytest.raises(ToolError, match=remedy):
        project.call("smart_search", query="gem", **arguments)


@pytest.mark.parametrize("template", ["def", "string", None])
@pytest.mark.parametrize("query", ["\0", "[", "a\nb", "\ud800", "--help", "a*" * 30 + "b"], ids=ascii)
def test_any_text_is_a_valid_query(project, query, template):
    project.write({"a.py": f"def {'a' * 100}(): '{'a' * 100}'"})
    assert b"Try a shorter `query`" in project.call("smart_search", query=query, template=template).encode()


def test_expand_scope_shows_each_enclosing_definition_once(project):
    project.write({"a.py": "class A:\n    @cache\n    def f():\n        gem()\n        gem()\n\ngem(\n  1)\n"})
    assert project.rows("smart_search", query="gem", template="call", expand_scope=True) == [
        "a.py:2-5 in A:",
        "2\t    @cache",
        "3\t    def f():",
        "4\t        gem()",
        "5\t        gem()",
        "a.py:7-8:",
        "7\tgem(",
        "8\t  1)",
    ]


def test_of_a_long_definition_the_part_around_the_match_is_shown(project):
    project.write({"a.py": "def f():\n" + "    pass\n" * 500 + "    gem()\n" + "    pass\n" * 500})
    result = project.call("smart_search", {"output_chars": 1000}, query="gem", expand_scope=True)
    assert result.startswith("a.py:1-1002:\n") and result.endswith("`read` has the rest.]")
    assert "502\t    gem()" in result and len(result) <= 1000


def test_the_schemas_fit_the_prompts_budget():
    names = ["list_dir", "glob", "grep", "find_symbol", "find_references", "smart_search"]
    assert len(json.dumps([TOOLS[name].schema for name in names])) < 2200
