from tests.support.gating import hold
from tests.support.postgres import Relay, need_postgres
from tests.support.terminal import Terminal

need_postgres()


def test_a_console_draws_what_it_last_saw_and_says_that_the_database_has_not_answered(server, team, agent):
    team.mirrored(agent, hold(agent.store))
    hold(agent.store)
    with Relay(server.port) as network:
        network.silent = True
        admin = team.admin.through(network.port)
        admin.variables["RECEIPT_TUI_DATABASE"] = f"{admin.url}?connect_timeout=2"
        with Terminal(env=admin.environment) as terminal:
            terminal.wait_for("1/1")
            terminal.wait_for("out of touch")
            assert "connecting…".encode() in terminal.output

            network.silent = False
            terminal.wait_for("/2 ")
            terminal.wait_until_gone("out of touch")
            terminal.wait_until_gone("connecting…")
