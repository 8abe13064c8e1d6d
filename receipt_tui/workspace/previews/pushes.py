"""The commits that a push would send or overwrite."""

import shlex
from collections.abc import Sequence

from receipt_tui.workspace.previews.digests import bind_push
from receipt_tui.workspace.previews.preview import Preview, counted_up_to, joined, listing
from receipt_tui.workspace.previews.push_plans import PushPlan, Update, plan_push
from receipt_tui.workspace.repository import MOST_COMMITS, Commit, Repository

_MOST_DETAILED = 3


def preview_push(repository: Repository, folder: str, words: Sequence[str], adds_commit: bool) -> Preview:
    """`adds_commit`: an earlier step of the same command makes a commit, which does not exist yet."""
    plan = plan_push(repository, words)
    moving = [update for update in plan.updates if update.new != update.old or not update.new or adds_commit]
    previews = [_preview_update(repository, plan, update, adds_commit) for update in moving[:_MOST_DETAILED]]
    lines = [f"Sends {source}, which does not exist yet." for source in plan.unresolved]
    if rest := moving[_MOST_DETAILED:]:
        lines += listing("Also pushes", (update.name for update in rest))
    if not (moving or plan.unresolved):
        lines.append(f"Sends nothing: {plan.remote} had all of it at the last fetch.")
    if plan.prunes:
        lines.append(f"Deletes each ref of {plan.remote} that this clone lacks.")
    if plan.urls != [plan.remote]:
        lines.append(f"{plan.remote} is {', '.join(plan.urls)}")
    return joined([*previews, Preview(lines, bindings=[bind_push(plan, folder, words)])])


def _preview_update(repository: Repository, plan: PushPlan, update: Update, adds_commit: bool) -> Preview:
    where, new, old, forced = f"{update.name} on {plan.remote}", update.new, update.old, update.forced
    if not new:
        return Preview([f"Deletes {where}."], way_back=_way_back(plan.remote, update, overwrites=True))
    sent = repository.commits([new], [old] if old else plan.on_remote)
    lost = repository.commits([old], [new]) if old else []
    what = counted_up_to(MOST_COMMITS, len(sent), "commit")
    if adds_commit and update.source in ("HEAD", f"refs/heads/{repository.branch}"):
        what = f"the new commit and {what} before it" if sent else "the new commit"
    heading = f"Sends {what} to {where}" + (
        "" if old or "refs/tags/" in update.destination else ", a new branch"
    )
    lines = listing(heading, sent) if sent else [f"{heading}."]
    if lost:
        number = counted_up_to(MOST_COMMITS, len(lost), "commit")
        lines += listing(
            f"Overwrites {number} there" if forced else f"Will be refused, as it lacks {number}", lost
        )
    if forced:
        lines.append("It is forced: what others pushed since the last fetch is not listed here.")
    patch = repository.patch("diff-tree", old or _base_of(repository, sent), new) if old or sent else ""
    return Preview(lines, patch, _way_back(plan.remote, update, overwrites=bool(forced and lost)))


def _base_of(repository: Repository, sent: list[Commit]) -> str:
    return repository.resolve(f"{sent[-1].hash}^") or repository.empty_tree()


def _way_back(remote: str, update: Update, overwrites: bool) -> list[str]:
    def command(*words: str) -> str:
        return f"`{shlex.join(['git', *words])}`"

    if update.old and overwrites:
        restore = command("push", "--force", remote, f"{update.old[:12]}:{update.destination}")
        return [f"{restore} puts {update.name} back as it was at the last fetch."]
    if update.old:
        return [f"{command('revert', f'{update.old[:12]}..{update.name}')}, then push again."]
    return (
        [f"{command('push', remote, '--delete', update.destination)}, if it is new there."]
        if update.new
        else []
    )
