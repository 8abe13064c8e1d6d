"""The rules that `core.assess` applies. docs/rules.md lists them."""
