task: |
  Add `**` and unary minus to the calculator, with the same precedence and associativity as in Python. Malformed input
  must still raise SyntaxError. Don't use `eval` or Python's own parser.
files:
  lexer.py: |
    import re

    TOKEN = re.compile(r"[0-9]+|\S")


    def tokenize(text):
        return TOKEN.findall(text)
  calc.py: |
    import operator

    from lexer import tokenize

    LEVELS = [{"+": operator.add, "-": operator.sub}, {"*": operator.mul, "/": operator.truediv}]


    def evaluate(text):
        tokens = [*tokenize(text), "<end>"]
        value = binary(tokens)
        expect(tokens, "<end>")
        return value


    def expect(tokens, wanted):
        if tokens.pop(0) != wanted:
            raise SyntaxError(f"expected {wanted}")


    def binary(tokens, level=0):
        if level == len(LEVELS):
            return atom(tokens)
        value = binary(tokens, level + 1)
        while tokens[0] in LEVELS[level]:
            apply = LEVELS[level][tokens.pop(0)]
            value = apply(value, binary(tokens, level + 1))
        return value


    def atom(tokens):
        if tokens[0].isdecimal():
            return int(tokens.pop(0))
        expect(tokens, "(")
        value = binary(tokens)
        expect(tokens, ")")
        return value
check: python3 -B -m unittest -q hidden_test
tests:
  hidden_test.py: |
    import unittest

    from calc import evaluate


    class CalcTest(unittest.TestCase):
        def test_values(self):
            cases = {
                "8-3-2": 3, "8/4/2": 1, "2*3**2": 18, "2**3**2": 512, "-2**2": -4, "(-2)**2": 4,
                "2**-1": 0.5, "2**-1**2": 0.5, "2**-1*4": 2, "--3": 3, "1 - -2": 3, "3*-(1+1)": -6,
            }
            for text, value in cases.items():
                with self.subTest(text):
                    self.assertEqual(evaluate(text), value)

        def test_malformed(self):
            for text in ["", "-", "2**", "**2", "2* *3", "2***3", "(1", "1 2", "7//2", "abs(1)"]:
                with self.subTest(text), self.assertRaises(SyntaxError):
                    evaluate(text)
solution:
  lexer.py: |
    import re

    TOKEN = re.compile(r"[0-9]+|\*\*|\S")


    def tokenize(text):
        return TOKEN.findall(text)
  calc.py: |
    import operator

    from lexer import tokenize

    LEVELS = [{"+": operator.add, "-": operator.sub}, {"*": operator.mul, "/": operator.truediv}]


    def evaluate(text):
        tokens = [*tokenize(text), "<end>"]
        value = binary(tokens)
        expect(tokens, "<end>")
        return value


    def expect(tokens, wanted):
        if tokens.pop(0) != wanted:
            raise SyntaxError(f"expected {wanted}")


    def binary(tokens, level=0):
        if level == len(LEVELS):
            return unary(tokens)
        value = binary(tokens, level + 1)
        while tokens[0] in LEVELS[level]:
            apply = LEVELS[level][tokens.pop(0)]
            value = apply(value, binary(tokens, level + 1))
        return value


    def unary(tokens):
        if tokens[0] == "-":
            tokens.pop(0)
            return -unary(tokens)
        value = atom(tokens)
        if tokens[0] == "**":
            tokens.pop(0)
            return value ** unary(tokens)
        return value


    def atom(tokens):
        if tokens[0].isdecimal():
            return int(tokens.pop(0))
        expect(tokens, "(")
        value = binary(tokens)
        expect(tokens, ")")
        return value
