"""The rules that `assess` applies. docs/rules.md lists them."""
