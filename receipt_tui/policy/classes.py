"""What kind of action a command or tool seems to be. This sets the risk; it lets nothing through."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from receipt_tui.policy.words import word_set
from receipt_tui.receipt.terms import ActionClass

_GRAVEST_FIRST: tuple[ActionClass, ...] = (
    "destructive",
    "spend",
    "permission-changing",
    "external-send",
    "exec",
    "write",
    "read",
)
_COMMANDS: dict[ActionClass, str] = {
    "destructive": """
        rm, rmdir, unlink, shred, dd, truncate, mkfs, wipefs, kill, pkill, killall, reboot, shutdown,
        dropdb, find -delete, rsync --delete, git clean, git reset --hard, git restore, git checkout --,
        git rm, git branch -D, git stash drop, git stash clear, git push --force, git push -f,
        git push --force-with-lease, git push --delete, terraform destroy, terraform apply,
        tofu destroy, tofu apply, pulumi destroy, pulumi up, kubectl delete, kubectl drain,
        helm uninstall, docker rm, docker rmi, docker system prune, docker volume rm, aws s3 rm,
        aws s3 rb, gh repo delete, systemctl stop""",
    "spend": "stripe, aws ec2 run-instances, gcloud compute instances create, az vm create",
    "permission-changing": """
        chmod, chown, chgrp, setfacl, sudo, doas, su, passwd, useradd, usermod, userdel, visudo,
        crontab, ssh-keygen, ssh-add, iptables, ufw, aws iam, gcloud iam, gh auth, gh secret, vault""",
    "external-send": """
        curl, wget, ssh, scp, sftp, rsync, nc, ncat, socat, telnet, ftp, mail, sendmail, git push,
        git send-email, gh, glab, aws, gcloud, az, kubectl, helm, npm publish, pnpm publish,
        yarn publish, cargo publish, twine upload, uv publish, docker push""",
    "write": "cp, mv, mkdir, touch, tee, ln, patch, sed -i, git add, git commit",
}
_TOOL_VERBS: dict[ActionClass, str] = {
    "destructive": "delete remove drop destroy truncate purge terminate wipe",
    "spend": "pay refund charge purchase buy transfer payout",
    "permission-changing": "grant revoke rotate chmod invite",
    "external-send": "send post publish push upload deploy reply notify",
}
_WRAPPERS = word_set(
    """env sudo doas xargs nice nohup time timeout command builtin exec stdbuf setsid watch busybox find
    npx uv uvx poetry pipx"""
)
_SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh"})
_WRAPPED_WITHIN = 24


def gravest(classes: Iterable[ActionClass | None]) -> ActionClass | None:
    found = set(classes)
    return next((known for known in _GRAVEST_FIRST if known in found), None)


def class_of_command(words: Sequence[str]) -> ActionClass:
    spellings = possible_commands(words)
    programs = {spelling[0] for spelling in spellings}
    found = (
        action_class
        for action_class, commands in _COMMANDS.items()
        for prefix in map(str.split, commands.split(","))
        if prefix[0] in programs and any(may_run(spelling, prefix) for spelling in spellings)
    )
    return gravest(found) or "exec"


def class_of_tool(name: str) -> ActionClass | None:
    words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)}
    return gravest(known for known, verbs in _TOOL_VERBS.items() if words.intersection(verbs.split()))


def possible_commands(words: Sequence[str]) -> list[list[str]]:
    """The command, and what it may start if it is a wrapper such as `sudo`. Programs lose their folder."""
    is_wrapper = posixpath.basename(words[0]) in _WRAPPERS
    starts = range(min(len(words), _WRAPPED_WITHIN) if is_wrapper else 1)
    return [[posixpath.basename(words[at]), *words[at + 1 :]] for at in starts]


def inner_script(words: Sequence[str]) -> str | None:
    """The command line that `bash -c` or `eval` is handed."""
    for program, *arguments in possible_commands(words):
        if program == "eval":
            return " ".join(arguments)
        if program in _SHELLS:
            for at, argument in enumerate(arguments):
                if re.fullmatch("-[a-z]+", argument) and "c" in argument:
                    return next((word for word in arguments[at:] if not word.startswith("-")), "")
    return None


def may_run(words: Sequence[str], prefix: Sequence[str]) -> bool:
    """A generous match, for holding and denying: `git -C x push origin -qf` runs `git push -f`."""
    if words[0] != posixpath.basename(prefix[0]):
        return False
    options = [word for word in words if word.startswith("-")]
    if not all(_is_given(option, options) for option in prefix[1:] if option.startswith("-")):
        return False
    wanted = [word for word in prefix[1:] if not word.startswith("-")]
    for before, word in pairwise(words):
        if wanted and word == wanted[0]:
            del wanted[0]
        elif not (word.startswith("-") or before.startswith("-")):
            break
    return not wanted


def _is_given(option: str, given: Sequence[str]) -> bool:
    if any(word == option or word.startswith(f"{option}=") for word in given):
        return True
    letters = {letter for word in given if not word.startswith("--") for letter in word[1:]}
    return len(option) <= 4 and not option.startswith("--") and letters.issuperset(option[1:])
