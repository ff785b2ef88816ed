task: |
  ranges.py works but has no tests. Write them in test_ranges.py with unittest, leaving ranges.py as it is. They should
  pass now, and fail if any one of the promises in the docstring is broken.
files:
  ranges.py: |
    def parse_pages(spec, last):
        """Turn a print dialog's page list, such as "1,3-5", into a list of page numbers.

        - Ranges include both ends, and "3-" runs to page `last`.
        - The result is ascending and has no duplicates.
        - Page 0, a page beyond `last` and a backwards range each raise ValueError.
        """
        pages = []
        for part in spec.split(","):
            left, dash, right = part.partition("-")
            start = int(left)
            end = int(right or last) if dash else start
            if start < 1 or end > last or start > end:
                raise ValueError(f"bad range: {part}")
            pages.extend(range(start, end + 1))
        return sorted(set(pages))
check: python3 -B -m unittest -q hidden_test
tests:
  hidden_test.py: |
    import subprocess
    import sys
    import tempfile
    import unittest
    from pathlib import Path

    FAULTS = [
        ("end + 1", "end"),
        ("right or last", "right or start"),
        ("sorted(set(pages))", "sorted(pages)"),
        ("sorted(set(pages))", "list(dict.fromkeys(pages))"),
        ("start < 1 or ", ""),
        ("end > last or ", ""),
        (" or start > end", ""),
    ]


    def passes(source):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "ranges.py").write_text(source)
            Path(folder, "test_ranges.py").write_text(Path("test_ranges.py").read_text())
            command = [sys.executable, "-B", "-m", "unittest", "test_ranges"]
            return subprocess.run(command, cwd=folder, capture_output=True).returncode == 0


    class SuiteTest(unittest.TestCase):
        def test_catches_each_fault(self):
            source = Path("ranges.py").read_text()
            self.assertTrue(passes(source), "the tests fail on correct code")
            for old, new in FAULTS:
                self.assertIn(old, source, "ranges.py was changed")
                self.assertFalse(passes(source.replace(old, new)), f"missed: {old!r} -> {new!r}")
solution:
  test_ranges.py: |
    import unittest

    from ranges import parse_pages


    class ParsePagesTest(unittest.TestCase):
        def test_ranges(self):
            self.assertEqual(parse_pages("1-2,4-", 5), [1, 2, 4, 5])

        def test_sorted_and_unique(self):
            self.assertEqual(parse_pages("3,1,3", 5), [1, 3])

        def test_invalid(self):
            for spec in ["0", "6", "4-2"]:
                with self.subTest(spec), self.assertRaises(ValueError):
                    parse_pages(spec, 5)
