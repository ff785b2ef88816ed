task: |
  Splitting an invoice sometimes loses or invents a cent (test_money.py fails). Fix `allocate` so that it follows the
  rules in ACCOUNTING.md.
files:
  ACCOUNTING.md: |
    # Splitting amounts

    Amounts are whole cents, of any size. Weights are non-negative integers.

    1. Each party gets its exact proportional share, rounded down.
    2. Leftover cents go, one each, to the parties that lost most in that rounding. Ties go to the earlier party.
    3. A refund (a negative amount) mirrors the split of the matching charge exactly.
    4. If no weight is positive, the split is a ValueError.
  money.py: |
    def allocate(cents, weights):
        """Split `cents` in proportion to `weights`, returning one amount for each weight."""
        total = sum(weights)
        return [round(cents * weight / total) for weight in weights]
  test_money.py: |
    import unittest

    from money import allocate


    class AllocateTest(unittest.TestCase):
        def test_thirds(self):
            self.assertEqual(allocate(100, [1, 1, 1]), [34, 33, 33])
check: python3 -B -m unittest -q hidden_test
tests:
  hidden_test.py: |
    import unittest

    from money import allocate


    class AllocateTest(unittest.TestCase):
        def test_ties(self):
            self.assertEqual(allocate(101, [1, 1, 1]), [34, 34, 33])
            self.assertEqual(allocate(1, [0, 1, 1]), [0, 1, 0])

        def test_largest_loss_first(self):
            self.assertEqual(allocate(10, [4, 2, 1]), [6, 3, 1])
            self.assertEqual(allocate(100, [1, 2]), [33, 67])

        def test_refund(self):
            self.assertEqual(allocate(-100, [1, 1, 1]), [-34, -33, -33])

        def test_huge_amount(self):
            self.assertEqual(allocate(2 * 10**20 + 3, [1, 1]), [10**20 + 2, 10**20 + 1])

        def test_no_weight(self):
            for weights in ([], [0, 0]):
                with self.assertRaises(ValueError):
                    allocate(5, weights)
solution:
  money.py: |
    def allocate(cents, weights):
        """Split `cents` in proportion to `weights`, returning one amount for each weight."""
        total = sum(weights)
        if total == 0:
            raise ValueError("at least one weight must be positive")
        if cents < 0:
            return [-share for share in allocate(-cents, weights)]
        shares = [cents * weight // total for weight in weights]
        by_loss = sorted(range(len(weights)), key=lambda i: -(cents * weights[i] % total))
        for i in by_loss[:cents - sum(shares)]:
            shares[i] += 1
        return shares
