"""What we say that a push would move, against what git then moves."""

import pytest

from receipt_tui.workspace.previews.push_plans import plan_push
from receipt_tui.workspace.repository import open_repository
from tests.support.repositories import commit_all, git, new_repository, with_remote


@pytest.mark.parametrize(
    "words",
    [
        "",
        "origin",
        "-u origin feature",
        "origin HEAD",
        "origin HEAD:main",
        "origin +HEAD~:refs/heads/other v1",
        "origin tag v1",
        "--all origin",
        "--tags",
        "--follow-tags origin feature",
        "-o ci.skip origin :old",
        "--delete origin old",
        "origin :",
        "origin refs/heads/f*:refs/heads/x/*",
    ],
)
@pytest.mark.parametrize("default", ["current", "upstream", "matching"])
def test_the_plan_of_a_push_agrees_with_git(tmp_path, words, default):
    project = new_repository(tmp_path / "shop")
    with_remote(project)
    git(project, "push", "origin", "main:old")
    git(project, "config", "push.default", default)
    git(project.with_name("shop.git"), "config", "receive.advertisePushOptions", "true")
    commit_all(project, "On main")
    git(project, "switch", "-c", "feature", "--track", "origin/old")
    commit_all(project, "On feature")
    git(project, "tag", "-a", "-m", "One", "v1")
    with open_repository(project) as repository:
        planned = {each.destination: each.new for each in plan_push(repository, words.split()).updates}

    def on_remote():
        return dict(line.split()[::-1] for line in git(project, "ls-remote", "--refs", "origin").split("\n"))

    expected = {name: tip for name, tip in (on_remote() | planned).items() if tip}
    git(project, "push", *words.split())
    assert on_remote() == expected
