"""Works out from its words and git's settings which refs a `git push` would move. No network is used."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from receipt_tui.workspace.repository import Repository

_TAKE_A_VALUE = ("--repo", "--push-option", "--receive-pack", "--exec", "--recurse-submodules")
_SHORT = {"f": "--force", "d": "--delete"}


class Update(NamedTuple):
    destination: str
    """The full name of the ref on the remote."""
    new: str | None
    """None when the ref is deleted."""
    old: str | None
    """Where it was at the last fetch or push. None when this clone doesn't know it."""
    forced: bool
    source: str = ""

    @property
    def name(self) -> str:
        return self.destination.removeprefix("refs/heads/").replace("refs/tags/", "tag ", 1)


class PushPlan(NamedTuple):
    remote: str
    urls: list[str]
    updates: list[Update]
    unresolved: list[str]
    """Sources that name nothing yet."""
    prunes: bool
    on_remote: list[str]
    """The tips of the remote's branches, as far as they are known."""


class _Options:
    def __init__(self, words: Sequence[str]) -> None:
        self.operands: list[str] = []
        self.given: dict[str, str] = {}
        ahead = iter(words)
        for word in ahead:
            if word == "--":
                self.operands += ahead
            elif word.startswith("--"):
                name, has_value, value = word.partition("=")
                takes_next = not has_value and any(each.startswith(name) for each in _TAKE_A_VALUE)
                self.given[name] = next(ahead, "") if takes_next else value
            elif word.startswith("-"):
                letters, has_option, option = word[1:].partition("o")
                self.given |= {_SHORT[letter]: "" for letter in letters if letter in _SHORT}
                if has_option and not option:
                    next(ahead, "")
            else:
                self.operands.append(word)

    def has(self, *options: str) -> bool:
        """Git takes any unambiguous start of an option's name."""
        return any(option.startswith(name) for name in self.given for option in options)


def plan_push(repository: Repository, words: Sequence[str]) -> PushPlan:
    """`words` follow `push`."""
    options, refs = _Options(words), repository.refs()
    named = next(iter(options.operands), None) or options.given.get("--repo")
    remote = named or repository.push_remote(repository.branch)
    mirrors = options.has("--mirror") or repository.setting(f"remote.{remote}.mirror") == "true"
    forces = mirrors or options.has("--force", "--force-with-lease")
    updates, unresolved = [], []
    for spec in ["refs/*:refs/*"] if mirrors else _refspecs(repository, options, remote):
        for source, destination in _pairs(spec.removeprefix("+"), repository, refs, remote):
            new = (refs.get(source) or repository.resolve(source)) if source else None
            old = refs.get(destination.replace("refs/heads/", f"refs/remotes/{remote}/", 1))
            if source and not new:
                unresolved.append(source)
            else:
                known = old if destination.startswith("refs/heads/") else None
                updates.append(Update(destination, new, known, forces or spec.startswith("+"), source))
    if options.has("--follow-tags") or repository.setting("push.followtags") == "true":
        updates += _tags_that_follow(repository, updates)
    on_remote = [tip for name, tip in refs.items() if name.startswith(f"refs/remotes/{remote}/")]
    prunes = mirrors or options.has("--prune")
    return PushPlan(remote, _urls(repository, remote), updates, unresolved, prunes, on_remote)


def _urls(repository: Repository, remote: str) -> list[str]:
    settings = repository.settings
    urls = settings.get(f"remote.{remote}.pushurl") or settings.get(f"remote.{remote}.url") or [remote]
    rewrites = [
        (name.endswith(".pushinsteadof"), len(start), start, name[len("url.") :].rpartition(".")[0])
        for name, starts in repository.settings_like("url.*insteadof").items()
        for start in starts
    ]

    def rewritten(url: str) -> str:
        fitting = [rewrite for rewrite in rewrites if url.startswith(rewrite[2])]
        _, length, _, base = max(fitting, default=(False, 0, "", ""))
        return base + url[length:]

    return [rewritten(url) for url in urls]


def _refspecs(repository: Repository, options: _Options, remote: str) -> list[str]:
    named = " ".join(["", *options.operands[1:]]).replace(" tag ", " refs/tags/").split()
    if options.has("--delete"):
        return [f":{name}" for name in named]
    named += ["refs/heads/*:refs/heads/*"] * options.has("--all", "--branches")
    named += ["refs/tags/*:refs/tags/*"] * options.has("--tags")
    default = ":" if repository.setting("push.default") == "matching" else f"{repository.branch or 'HEAD'}"
    return named or repository.settings.get(f"remote.{remote}.push") or [default]


def _pairs(spec: str, repository: Repository, refs: dict[str, str], remote: str) -> Iterator[tuple[str, str]]:
    """Each source, with the full name of its destination."""
    source, _, destination = spec.partition(":")
    if spec == ":":
        for name in refs:
            if name.startswith("refs/heads/") and f"refs/remotes/{remote}/{name[11:]}" in refs:
                yield name, name
    elif "*" in source:
        before, _, after = source.partition("*")
        for name in refs:
            if fnmatchcase(name, source):
                middle = name[len(before) : len(name) - len(after)]
                yield name, (destination or source).replace("*", middle)
    elif not spec.startswith("^"):
        if source in ("HEAD", "@") and repository.branch:
            source, destination = repository.branch, destination or f"refs/heads/{repository.branch}"
        named = source or destination
        full = next((each for each in (f"refs/heads/{named}", f"refs/tags/{named}") if each in refs), named)
        destination = destination or _usual_destination(repository, full, remote)
        kind = "refs/tags/" if full.startswith("refs/tags/") else "refs/heads/"
        yield source and full, destination if destination.startswith("refs/") else kind + destination


def _usual_destination(repository: Repository, source: str, remote: str) -> str:
    for spec in repository.settings.get(f"remote.{remote}.push", []):
        mapped, _, destination = spec.removeprefix("+").partition(":")
        if destination and source in (mapped, f"refs/heads/{mapped}"):
            return destination
    upstream = repository.setting(f"branch.{source.removeprefix('refs/heads/')}.merge")
    return upstream if upstream and repository.setting("push.default") in ("upstream", "tracking") else source


def _tags_that_follow(repository: Repository, updates: list[Update]) -> list[Update]:
    """The annotated tags on the commits that are new to a branch."""
    tags = []
    for update in updates:
        if update.new:
            among = [f"--merged={update.new}", *([f"--no-merged={update.old}"] if update.old else [])]
            shape = "--format=%(objecttype) %(objectname) %(refname)"
            for line in repository.git("for-each-ref", shape, *among, "refs/tags").splitlines():
                kind, tip, name = line.split(" ", 2)
                tags += [Update(name, tip, None, False)] if kind == "tag" else []
    return list(dict.fromkeys(tags))
