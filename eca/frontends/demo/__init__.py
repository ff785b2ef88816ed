"""The demos, which need no key: the walkthrough of `eca demo`, and the rule-based `demo` model with its tools."""
