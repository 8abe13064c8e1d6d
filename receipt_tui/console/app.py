"""The console: the application, opened on the triage screen."""

from receipt_tui.console.keyed import KeyedApp
from receipt_tui.console.pages.triage import Triage


class ConsoleApp(KeyedApp, inherit_bindings=False):
    CSS_PATH = "console.tcss"

    def get_default_screen(self) -> Triage:
        self.triage = Triage(self)
        return self.triage
