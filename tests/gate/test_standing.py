"""What a standing approval covers, and how the tries of one call share a receipt."""

from datetime import timedelta

import pytest

from receipt_tui.errors import BadInput, Denied, LedgerDamaged, Refused, Rejected
from receipt_tui.gate import gate, tool_calls
from receipt_tui.receipt.calls import Call
from receipt_tui.review import deciding, past_decisions
from receipt_tui.review.approval_terms import Terms, lasting_grant, standing_grant
from receipt_tui.review.cases import open_case
from tests.support.gating import approve, edit_ledger, reject, revoke, set_policy
from tests.support.people import enrol


@pytest.fixture
def attempt(store, tmp_path):
    """One try of a command: its permit or None, and its receipt if it has one."""

    def attempt(command, project="shop", run_id="run-1", arguments=None, **more):
        folder = str(tmp_path / project)
        call = Call(
            "Bash", arguments or {}, command=command, cwd=folder, project=folder, run_id=run_id, **more
        )
        with gate.Waiter(store, tool_calls.prepare(store, call, always_hold=True).request, 60) as waiter:
            return waiter.poll(), waiter.ticket and waiter.ticket.reference

    return attempt


@pytest.fixture
def grant(store, signer, attempt):
    def grant(command, prefix=None, whole_project=False, by=signer, uses=None):
        case = open_case(store, attempt(command)[1])
        terms = Terms(uses=uses, standing=standing_grant(case, prefix, whole_project))
        return deciding.approve(store, by, case, terms).decision

    return grant


@pytest.mark.parametrize(
    ("command", "covered"),
    [
        ("make test", True),
        ("make  'test' -j2", True),
        ("make tests", False),
        ("make", False),
        ("make test 2>&1 | tail -5", True),
        ("cd src && make test a; make test b", True),
        ("make test && make clean", False),
        ("cd / && make test", False),
        ("make test $(make clean)", False),
        ("make test > out", False),
        ("CC=evil make test", False),
    ],
)
def test_a_prefix_covers_whole_words_of_each_step(grant, attempt, command, covered):
    grant("make test -k", prefix="make test")
    assert bool(attempt(command)[0]) is covered


def test_an_exact_grant_covers_no_longer_command(grant, attempt):
    grant("make test")
    assert attempt("make test")[0]
    assert not attempt("make test install")[0]


@pytest.mark.parametrize("whole_project", [False, True])
def test_it_stays_in_its_run_or_its_project(grant, attempt, whole_project):
    grant("make test", whole_project=whole_project)
    assert bool(attempt("make test", run_id="run-2")[0]) is whole_project
    assert not attempt("make test", run_id="run-2", project="other")[0]


def test_its_uses_and_its_time_run_out(store, grant, attempt, monkeypatch):
    grant("make a", prefix="make", uses=2)
    assert [bool(attempt(f"make {target}")[0]) for target in "bcd"] == [True, True, False]
    assert not past_decisions.live_approvals(store)
    expiry = grant("tox -e a", prefix="tox").expires_at
    assert len(past_decisions.live_approvals(store, standing_only=True)) == 1
    monkeypatch.setattr(store.clock, "now", lambda: expiry - timedelta(microseconds=1))
    assert attempt("tox -e b")[0]
    monkeypatch.setattr(store.clock, "now", lambda: expiry)
    assert not attempt("tox -e b")[0]


def test_it_never_overrides_a_deny_or_carries_a_graver_class(store, grant, attempt):
    grant("git gc", prefix="git")
    assert attempt("git repack")[0]
    assert not attempt("git push origin main")[0]
    set_policy(store, '[[rule]]\neffect = "deny"\ncommands = ["git repack"]\n')
    with pytest.raises(Denied, match="denied by policy"):
        attempt("git repack")


def test_it_does_not_carry_a_call_that_stricter_team_rules_apply_to(store, grant, attempt):
    rule = '[[rule]]\neffect = "hold"\ncommands = ["make install"]\nclass = "write"\n'
    set_policy(store, rule + '[[approval]]\nclass = "write"\nroles = ["release"]\n')
    grant("make test", prefix="make")
    assert attempt("make lint")[0]
    assert not attempt("make install")[0]


def test_where_two_must_approve_both_must_grant_it(store, signer, grant, attempt):
    set_policy(store, "[[approval]]\npeople = 2\n")
    second = enrol(store, signer, "second@example.com")
    approve(store, second, grant("make a", prefix="make").location)
    assert not attempt("make b")[0]
    assert attempt("make a")[0]
    for person in (signer, second):
        grant("tox -e a", prefix="tox", by=person)
    assert attempt("tox -e b")[0]


def test_removing_its_revocation_from_the_ledger_does_not_bring_it_back(store, signer, grant, tmp_path):
    revoke(store, signer, grant("make a", prefix="make").location)
    edit_ledger(store, f"DELETE FROM entries WHERE seq = {store.feed.head().seq}")
    call = Call("Bash", command="make b", cwd=str(tmp_path), project=str(tmp_path), run_id="run-1")
    # A peek writes nothing, so the check on each append doesn't stand in for this one.
    with (
        pytest.raises(LedgerDamaged),
        gate.Waiter(store, tool_calls.prepare(store, call).request, 60) as waiter,
    ):
        waiter.peek()


@pytest.mark.parametrize(
    ("command", "why"),
    [
        ("make test > log", "only commands can have one"),
        ("make $TARGET", "whose value could be anything"),
        ("cat .env", "it reads credentials"),
        ("echo 'DROP TABLE t' | psql", "what is piped into it"),
        ("STAGE=live shipit", "depends on STAGE"),
    ],
)
def test_a_call_that_can_have_no_standing_approval_says_why(grant, command, why):
    with pytest.raises(Refused, match=why):
        grant(command)


def test_the_steps_of_a_line_may_be_covered_by_different_approvals(store, grant, attempt):
    grant("make test", uses=1)
    assert not attempt("make test && tox -e lint")[0]
    grant("tox -e lint", uses=2)
    assert attempt("make test && tox -e lint")[0]
    assert [bool(attempt(line)[0]) for line in ("make test", "tox -e lint", "tox -e lint")] == [
        False,
        True,
        False,
    ]


def test_one_approval_covers_each_held_command_of_its_line(grant, attempt):
    grant("git add -A && git commit -m One && git push origin fix", prefix="")
    assert attempt("git commit -m Two && git push origin other")[0]
    assert not attempt("git push origin main")[0]


@pytest.mark.parametrize(
    ("given_on", "covered", "riskier"),
    [
        ("git add -A", "git commit -m x", "git push origin fix"),
        ("git add -A", "git fetch", "git -c core.pager=x log"),
        ("git push origin fix", "git push origin other", "git push origin main"),
        ("git push origin fix", "git commit -m x", "git rm notes.txt"),
        ("git push origin main", "git push origin fix", "git push --force origin main"),
        ("git reset --hard", "git restore app.py", "git push --force origin fix"),
    ],
)
def test_it_covers_nothing_riskier_than_the_call_it_was_given_on(grant, attempt, given_on, covered, riskier):
    grant(given_on, prefix="git")
    assert attempt(covered)[0]
    assert not attempt(riskier)[0]


@pytest.mark.parametrize(
    ("command", "start"),
    [
        ("uv run pytest -q", "uv run pytest"),
        ("python3 scripts/report.py --all", "python3 scripts/report.py"),
        ("python3 -c 'print(1)'", "python3 -c print(1)"),
        ("gh pr create --fill", "gh pr create"),
        ("make dev PORT=1", "make dev"),
        ("ssh web1 uptime", "ssh web1 uptime"),
    ],
)
def test_always_covers_the_words_that_name_what_is_run(store, attempt, command, start):
    grant = lasting_grant(open_case(store, attempt(command)[1]))
    assert (" ".join(grant.words), grant.prefix, grant.run_id) == (start, True, None)


def test_always_is_not_for_high_risk_or_where_the_team_limits_the_time(store, attempt):
    with pytest.raises(Refused, match="high-risk"):
        lasting_grant(open_case(store, attempt("npm publish")[1]))
    set_policy(store, '[[approval]]\nmax_for = "8h"\n')
    with pytest.raises(Refused, match="8h at most"):
        lasting_grant(open_case(store, attempt("make dev")[1]))


def test_a_retry_hears_of_a_rejection_once_and_then_asks_anew(store, signer, attempt):
    reject(store, signer, first := attempt("make release")[1], "not on a Friday")
    with pytest.raises(Rejected, match="not on a Friday"):
        attempt("make release")
    assert attempt("make release")[1] != first


def test_a_call_that_its_host_can_replay_goes_through_once(store, signer, attempt):
    approve(store, signer, attempt("make release", call_id="call-1")[1], uses=5)
    assert attempt("make release", call_id="call-1")[0]
    with pytest.raises(Denied, match="already been let through"):
        attempt("make release", call_id="call-1")


def nested(depth):
    return {"a": nested(depth - 1)} if depth else {}


@pytest.mark.parametrize("arguments", [nested(60), nested(400), {"rows": [0] * 60_000}, {"a": "x" * 2**22}])
def test_a_call_that_could_not_be_shown_is_refused_at_once(store, attempt, arguments):
    with pytest.raises(BadInput):
        attempt("make test", arguments=arguments)
    assert not list(store.inbox.glob("*.json"))
