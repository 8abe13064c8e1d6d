"""The boards in the real console, and between the machines of a team."""

import re

from receipt_tui.review import deciding
from receipt_tui.review.approval_terms import Terms
from receipt_tui.review.cases import open_case
from tests.support.boards.operator_side import configure
from tests.support.boards.programs import GITEA, GITHUB_DESCRIPTION, HERMES, need_installed
from tests.support.fleets import Team
from tests.support.postgres import database_url, server  # noqa: F401
from tests.support.terminal import Terminal

need_installed(HERMES, GITEA, GITHUB_DESCRIPTION)


def test_a_card_and_a_pull_request_are_decided_by_keyboard_with_two_consoles_open(store, hermes, gitea):
    card, number = hermes.blocked(), gitea.open()
    configure(store, '[[board]]\nkind = "hermes"\n' + gitea.settings)
    with Terminal() as terminal, Terminal() as other:
        for each in (terminal, other):
            each.wait_for(lambda each=each: "Rotate key" in each.text and "Cap webhook" in each.text, 90)
        terminal.press("g")
        terminal.wait_for(re.compile("Asks .*rotate the prod key"))
        terminal.press("a")
        terminal.wait_for(f"Posts a comment on Hermes card {card}, and unblocks it")
        terminal.press("enter", *terminal.wait_for(re.compile(r"type (\d+) to confirm"))[1], "enter")
        terminal.wait_for(re.compile("Asks .*merge change-1"))

        terminal.press("D")
        terminal.wait_for("RETRIES = 5")
        terminal.press("escape")
        terminal.wait_until_gone("RETRIES = 5")
        terminal.press("O")
        terminal.wait_for("Open a link")
        assert f"{gitea.name}/pulls/{number}" in terminal.text
        terminal.press("escape")
        terminal.wait_until_gone("Open a link")
        terminal.press("a")
        terminal.wait_for("Posts an approving review of this commit")
        terminal.press("enter", "enter")
        terminal.wait_for("✓ Approved")
        terminal.wait_until_gone("Asks")
        for each in (terminal, other):
            each.press("q")
            assert each.exit_status(90) == 0

    status, comments = hermes.status_and_comments(card)
    assert (status, len(comments)) == ("ready", 1)
    assert len(gitea.call("bot", "GET", f"/pulls/{number}/reviews")) == 1 and gitea.merges(number)


def test_the_console_says_while_a_board_is_out_of_touch(store, github):
    configure(store, github.settings + 'every = "0.2s"\n')
    answering, github.intercept = github.intercept, lambda *_: (503, {}, {"message": "down for a while"})
    github.open()
    with Terminal() as terminal:
        terminal.wait_for(re.compile("may be out of date: .*acme/shop: .*down for a while"))
        github.intercept = answering
        terminal.wait_for("Cap webhook")
        terminal.wait_until_gone("may be out of date")


def test_in_a_fleet_a_decision_is_posted_where_it_was_signed(github, database_url, tmp_path):  # noqa: F811
    team, number = Team(tmp_path / "team", database_url), github.open()
    (ana, ana_signs), (bo, bo_signs) = team.operator("ana"), team.operator("bo")
    desktop = team.another_machine_of(ana)
    logins = {ana: "oncall", desktop: "oncall", bo: "second"}

    def sync(machine):
        more = {github.token_variable: github.tokens[logins[machine]]}
        more |= {"RECEIPT_TUI_KEY": str(ana.folder / "key")} if machine is desktop else {}
        done = machine.run("sync", "--once", env=machine.environment | more)
        assert done.returncode == 0, done.stderr

    def case_at(machine):
        return open_case(machine.sync().store, next(machine.inbox.glob("boards/*/1.md")))

    for machine in logins:
        with (machine.home / "config.toml").open("a") as settings:
            settings.write(github.settings)
        vars(machine).pop("store", None)
        sync(machine)
        if machine is desktop:
            github.set_check(number, "tests", "success")
    assert case_at(ana).digest != case_at(bo).digest

    deciding.approve(ana.store, ana_signs, case_at(ana), Terms())
    assert case_at(ana).board.status == "post pending for acme/shop#1"
    sync(desktop)
    sync(bo)
    assert not github.reviews(number) and case_at(bo).state == "approved"
    sync(ana)
    deciding.reject(bo.store, bo_signs, case_at(bo), "not today")
    sync(ana)
    sync(bo)
    assert [(each["user"]["login"], each["state"]) for each in github.reviews(number)] == [
        ("oncall", "CHANGES_REQUESTED"),
        ("second", "CHANGES_REQUESTED"),
    ]
