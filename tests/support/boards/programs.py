"""What scripts/install-boards installs."""

from pathlib import Path

from tests.support.needs import need

_INSTALLED = Path(__file__).parents[3] / ".boards"
HERMES = _INSTALLED / "hermes/bin/hermes"
GITEA = _INSTALLED / "programs/bin/gitea"
GH = _INSTALLED / "programs/bin/gh"
GITHUB_DESCRIPTION = _INSTALLED / "node_modules/@octokit/openapi/generated/api.github.com.json"


def need_installed(*paths):
    missing = [path.name for path in paths if not path.exists()]
    need(not missing, f"{', '.join(missing)}, which scripts/install-boards installs")
