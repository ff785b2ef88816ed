task: |
  With 25 results and 10 per page, the last five can't be reached: the pager says there are only 2 pages. Fix it so that
  `paginate` does what its docstring says.
files:
  pager.py: |
    from dataclasses import dataclass


    @dataclass
    class Page:
        items: list
        number: int
        total_pages: int

        @property
        def has_next(self):
            return self.number < self.total_pages


    def paginate(items, number, per_page=10):
        """Return page `number` of `items`, counting from 1.

        The last page may be short. An empty list has one empty page.
        Raises ValueError if there is no such page.
        """
        total_pages = len(items) // per_page
        if not 1 <= number <= total_pages:
            raise ValueError(f"no page {number}")
        start = (number - 1) * per_page
        return Page(items[start:start + per_page], number, total_pages)
check: python3 -B -m unittest -q hidden_test
tests:
  hidden_test.py: |
    import unittest

    from pager import Page, paginate


    class PagerTest(unittest.TestCase):
        def test_short_last_page(self):
            self.assertEqual(paginate(list(range(25)), 3), Page([20, 21, 22, 23, 24], 3, 3))
            self.assertTrue(paginate(list(range(25)), 2).has_next)

        def test_full_last_page(self):
            self.assertFalse(paginate(list(range(6)), 2, per_page=3).has_next)

        def test_empty(self):
            self.assertEqual(paginate([], 1), Page([], 1, 1))

        def test_no_such_page(self):
            for size, number in [(25, 0), (25, 4), (20, 3), (0, 2)]:
                with self.assertRaises(ValueError):
                    paginate(list(range(size)), number)
solution:
  pager.py: |
    from dataclasses import dataclass


    @dataclass
    class Page:
        items: list
        number: int
        total_pages: int

        @property
        def has_next(self):
            return self.number < self.total_pages


    def paginate(items, number, per_page=10):
        """Return page `number` of `items`, counting from 1.

        The last page may be short. An empty list has one empty page.
        Raises ValueError if there is no such page.
        """
        total_pages = max(1, (len(items) + per_page - 1) // per_page)
        if not 1 <= number <= total_pages:
            raise ValueError(f"no page {number}")
        start = (number - 1) * per_page
        return Page(items[start:start + per_page], number, total_pages)
