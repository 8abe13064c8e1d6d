"""What the policy assumes about the real agents' search tools: they skip what git ignores."""

import pytest

from tests.support.hooks import held_receipts, install, logged_calls
from tests.support.real_agents import Agent
from tests.support.repositories import git

SEARCHES = {
    "claude-code": ("Grep", "glob", {"output_mode": "content"}),
    "gemini": ("grep_search", "include_pattern", {}),
}


@pytest.mark.parametrize("host", SEARCHES)
def test_a_search_costs_no_human_and_shows_no_credentials(host, tmp_path, store, signer):
    agent, (tool, glob, more) = Agent(host, tmp_path), SEARCHES[host]
    git(agent.project, "init", "-q")
    for name, text in {
        ".gitignore": ".env",
        ".env": "SHOP_KEY=swordfish",
        "app.py": "SHOP_KEY = lookup()",
    }.items():
        (agent.project / name).write_text(f"{text}\n")
    install(host, agent.project)
    search = {"pattern": "SHOP_KEY", **more}
    options = ("--tools", "Bash,Grep") if host == "claude-code" else ()
    with agent.making((tool, search), (tool, search | {glob: ".env*"}), options=options) as model:
        pass
    assert "lookup()" in model.heard()
    assert "this would read credentials (.env)" in model.heard()
    assert "swordfish" not in model.heard()
    assert ([call["tool"] for call in logged_calls(store)], held_receipts(store)) == ([tool], [])
