task: |
  Refactor the if/elif chain in shipping.py. Move each method's pricing to a new module, rates.py, which exposes a dict
  `RATES` from method name to a function `(grams, subtotal) -> cents`. Adding an entry to that dict, even at run time,
  should be all it takes for `quote` and `methods` to support a new method. Validation and the remote surcharge stay in
  `quote`. Behaviour must not change.
files:
  shipping.py: |
    def methods():
        return ["express", "pickup", "standard"]  # alphabetical, for the checkout menu


    def quote(method, grams, subtotal, remote=False):
        """Return the shipping price in cents."""
        if grams <= 0:
            raise ValueError("weight must be positive")
        kilos = (grams + 999) // 1000
        if method == "standard":
            if subtotal >= 5000:
                return 0
            price = 400 + 100 * kilos
        elif method == "express":
            price = max(1500, 600 * kilos)
        elif method == "pickup":
            return 0
        else:
            raise ValueError(f"unknown method: {method}")
        return price + 700 if remote else price
check: python3 -B -m unittest -q hidden_test
tests:
  hidden_test.py: |
    import unittest
    from unittest import mock

    from rates import RATES
    from shipping import methods, quote


    class ShippingTest(unittest.TestCase):
        def test_prices(self):
            for method, grams, subtotal, near, far in [
                ("standard", 1000, 4999, 500, 1200), ("standard", 1001, 0, 600, 1300), ("standard", 1, 5000, 0, 0),
                ("express", 1, 9000, 1500, 2200), ("express", 2001, 0, 1800, 2500), ("pickup", 1, 0, 0, 0),
            ]:
                self.assertEqual(RATES[method](grams, subtotal), near)
                self.assertEqual(quote(method, grams, subtotal), near)
                self.assertEqual(quote(method, grams, subtotal, remote=True), far)

        def test_errors(self):
            self.assertRaisesRegex(ValueError, "unknown method: owl", quote, "owl", 1, 0)
            self.assertRaisesRegex(ValueError, "weight must be positive", quote, "owl", 0, 0)

        def test_registry_is_used(self):
            with mock.patch.dict(RATES, bike=lambda grams, subtotal: grams, express=lambda grams, subtotal: 9):
                self.assertEqual(methods(), ["bike", "express", "pickup", "standard"])
                self.assertEqual(quote("bike", 50, 0, remote=True), 750)
                self.assertEqual(quote("express", 50, 0), 9)
solution:
  rates.py: |
    def kilos(grams):
        return (grams + 999) // 1000


    RATES = {
        "standard": lambda grams, subtotal: 0 if subtotal >= 5000 else 400 + 100 * kilos(grams),
        "express": lambda grams, subtotal: max(1500, 600 * kilos(grams)),
        "pickup": lambda grams, subtotal: 0,
    }
  shipping.py: |
    from rates import RATES


    def methods():
        return sorted(RATES)


    def quote(method, grams, subtotal, remote=False):
        """Return the shipping price in cents."""
        if grams <= 0:
            raise ValueError("weight must be positive")
        if method not in RATES:
            raise ValueError(f"unknown method: {method}")
        price = RATES[method](grams, subtotal)
        return price + 700 if remote and price else price
