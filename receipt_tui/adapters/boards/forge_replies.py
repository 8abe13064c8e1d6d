"""The parts of GitHub's and Gitea's replies that we use. The two agree on nearly all of them."""

from pydantic import AliasChoices, AwareDatetime, BaseModel, ConfigDict, Field

from receipt_tui.adapters.boards.board import mark_of


class Reply(BaseModel):
    model_config = ConfigDict(defer_build=True)


class Named(Reply):
    """An account, a team or a label."""

    name: str = Field(validation_alias=AliasChoices("login", "slug", "name"))


class Branch(Reply):
    ref: str
    sha: str = Field(pattern=r"^[0-9a-f]*$")


class Pull(Reply):
    number: int
    state: str
    title: str
    body: str | None = None
    draft: bool = False
    html_url: str
    user: Named | None = None
    head: Branch
    base: Branch
    created_at: AwareDatetime
    updated_at: AwareDatetime
    labels: list[Named] | None = None
    requested_reviewers: list[Named | None] | None = None
    requested_teams: list[Named] | None = Field(
        None, validation_alias=AliasChoices("requested_teams", "requested_reviewers_teams")
    )
    auto_merge: object = None

    @property
    def version(self) -> str:
        """The branch that it goes into is part of it, as that decides what the diff is."""
        return mark_of(self.head.sha, self.title, self.body or "", self.base.ref)


class Review(Reply):
    id: int
    user: Named | None = None
    body: str | None = None
    state: str
    dismissed: bool = False


class Status(Reply):
    context: str
    state: str = Field(validation_alias=AliasChoices("state", "status"))
    description: str | None = None
    target_url: str | None = None


class Statuses(Reply):
    statuses: list[Status] | None

    def __len__(self) -> int:
        return len(self.statuses or ())


class CheckRun(Reply):
    name: str
    status: str
    conclusion: str | None = None
    html_url: str | None = None


class CheckRuns(Reply):
    check_runs: list[CheckRun]

    def __len__(self) -> int:
        return len(self.check_runs)


class Target(Reply):
    sha: str


class GitRef(Reply):
    object: Target
