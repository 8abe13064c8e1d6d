from receipt_tui.review import cases
from tests.support.gating import held_receipt


def test_a_bug_leaves_its_traceback_in_the_home_without_any_values(store, inbox, monkeypatch):
    def faulty_rule(*_, **__):
        password = "".join(["hun", "ter2"])
        raise KeyError(password)

    monkeypatch.setattr(cases, "assess", faulty_rule)
    case, log = cases.open_case(store, held_receipt(inbox, 1, ".md")), store.home / "debug.log"
    assert "KeyError" in case.unreadable and str(log) in case.unreadable
    assert "in faulty_rule" in log.read_text() and "hunter2" not in log.read_text()
    assert log.stat().st_mode & 0o077 == 0
