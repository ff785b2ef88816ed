task: |
  Settings leak between tenants: after creating one with a custom SMTP port, every later tenant has that port too. We
  have also seen a plugin enabled for one tenant turn up for others, even for tenants made from the same overrides dict.
  Make tenants fully independent of each other, of the defaults and of the overrides passed in.
files:
  tenants.py: |
    from dicts import merge

    DEFAULTS = {"smtp": {"port": 25, "tls": False}, "plugins": ["search"], "locale": "en"}


    class Tenant:
        def __init__(self, name, overrides=None):
            self.name = name
            self.settings = merge(DEFAULTS, overrides or {})

        def enable(self, plugin):
            if plugin not in self.settings["plugins"]:
                self.settings["plugins"].append(plugin)
  dicts.py: |
    def merge(base, extra):
        """Return `base` overlaid with `extra`. Dicts merge recursively; other values are replaced."""
        result = dict(base)
        for key, value in extra.items():
            if isinstance(value, dict) and isinstance(result.get(key), dict):
                result[key].update(merge(result[key], value))
            else:
                result[key] = value
        return result
check: python3 -B -m unittest -q hidden_test
tests:
  hidden_test.py: |
    import unittest

    from tenants import DEFAULTS, Tenant


    class TenantTest(unittest.TestCase):
        def test_nested_override(self):
            tenant = Tenant("a", {"smtp": {"port": 587}})
            self.assertEqual(tenant.settings["smtp"], {"port": 587, "tls": False})
            self.assertEqual(Tenant("b").settings["smtp"]["port"], 25)

        def test_defaults_are_not_shared(self):
            Tenant("a").enable("billing")
            self.assertEqual(Tenant("b").settings["plugins"], ["search"])
            self.assertEqual(DEFAULTS["plugins"], ["search"])

        def test_overrides_are_not_shared(self):
            overrides = {"plugins": ["chat"], "hooks": [{"events": ["login"]}]}
            first, second = Tenant("a", overrides), Tenant("b", overrides)
            first.enable("billing")
            first.settings["hooks"][0]["events"].clear()
            self.assertEqual(second.settings["plugins"], ["chat"])
            self.assertEqual(overrides, {"plugins": ["chat"], "hooks": [{"events": ["login"]}]})
solution:
  dicts.py: |
    from copy import deepcopy


    def merge(base, extra):
        """Return `base` overlaid with `extra`. Dicts merge recursively; other values are replaced."""
        result = deepcopy(base)
        for key, value in extra.items():
            if isinstance(value, dict) and isinstance(result.get(key), dict):
                result[key] = merge(result[key], value)
            else:
                result[key] = deepcopy(value)
        return result
