"""Classes a tool, or a cloud CLI's subcommand, by its verb."""

from receipt_tui.policy.command import Command
from receipt_tui.policy.kinds import KINDS, gravity
from receipt_tui.policy.table.lookup import Usage
from receipt_tui.policy.words import names_production, word_set, words_in

_READS = word_set(
    """get list ls describe show view status info inspect search find lookup read cat count logs tail
    history diff whoami version help check validate explain preview browse retrieve fetch query head ps top
    events stats resolve"""
)
_SURE_READS = word_set("get list describe show view search find lookup read count retrieve fetch")
_NOUNS_TOO = word_set(
    """comment review label tag run release post merge email deploy trigger schedule link open call type
    transition refund"""
)
_CHANGES = word_set(
    """create add new update edit set put patch modify change write save insert upsert append apply replace
    rename move mv cp copy mb import assign unassign label tag untag close reopen open comment review submit
    enable disable attach detach link unlink register deregister associate configure init install upgrade
    start stop restart reboot resume pause suspend scale resize cancel retry rerun trigger dispatch invoke run
    execute exec ssh console connect shell sync archive mark unset clone fork lock unlock approve reject
    transition complete click type fill evaluate eval schedule acknowledge snooze mute push upload call"""
)
_GRAVE = {
    "destroy": """delete del rm rb rmi remove drop destroy truncate purge terminate wipe erase prune flush
    nuke teardown uninstall kill down""",
    "data": "migrate restore reset seed backfill",
    "spend": "pay refund charge purchase buy transfer payout withdraw trade",
    "access": "grant revoke rotate invite authorize login logout impersonate chmod",
    "send": "send post reply forward notify email tweet broadcast share",
    "publish": "publish unpublish release",
    "deploy": "deploy redeploy promote rollback rollout provision ship failover up launch",
    "merge": "merge",
}
GRAVE_VERBS = {verb: kind for kind, verbs in _GRAVE.items() for verb in verbs.split()}
_SECRETS = word_set(
    """secret secrets password passwords credential credentials token tokens key keys kubeconfig env envs
    vars variables appsettings connection"""
)
_ACCESS = word_set(
    "iam role roles permission permissions policy member members collaborator user users acl firewall"
)
_TEAMS = word_set(
    "issue issues pr pull comment review ticket page branch message task card event push upload"
)
_MONEY = word_set("payment payments refund charge payout invoice subscription transfer order")


def kind_of(words: list[str], change: str) -> str | None:
    """`change` is the kind of an ordinary create or update. None when no verb is known."""
    at = next(
        (at for at, word in enumerate(words) if word in _READS or word in _CHANGES or word in GRAVE_VERBS),
        None,
    )
    if at is None:
        return None
    verb, nouns = words[at], {*words[:at], *words[at + 1 :]}
    # After the verb, `release` and `post` are nouns, unless a conjunction makes them a second verb.
    more = [
        word
        for before, word in zip(words[at:], words[at + 1 :], strict=False)
        if before in ("and", "or", "then")
    ]
    kinds = [kind_of([word], change) or "unknown" for word in more]
    if verb in _READS:
        kinds.append("secret" if nouns & _SECRETS else "query")
    elif verb in GRAVE_VERBS:
        kinds.append("share" if verb in ("post", "reply") and "comment" in nouns else GRAVE_VERBS[verb])
    elif nouns & _MONEY:
        kinds.append("spend")
    elif nouns & (_SECRETS | _ACCESS):
        kinds.append("access")
    else:
        kinds += [
            change,
            *(
                GRAVE_VERBS[word.removesuffix("ment").replace("migration", "migrate")]
                for word in nouns & {"release", "deployment", "migration", "email"}
            ),
        ]
    return max(kinds, key=lambda name: gravity(KINDS[name]))


def kind_of_tool(name: str) -> str | None:
    """A tool passes for a read only if its name starts as one and has no other verb."""
    server, _, tool = name.rpartition("__")
    words = words_in(tool)
    kind = kind_of(words, "change" if _TEAMS.isdisjoint(words) else "share")
    if kind != "query":
        return kind
    if len(words) > 2 and (words[0] in words_in(server) or words[1] in ("get", "search")):
        del words[0]
    others = [word for word in words[1:] if word not in _NOUNS_TOO]
    return (
        kind
        if words[0] in _SURE_READS and not any(word in _CHANGES or word in GRAVE_VERBS for word in others)
        else None
    )


def cloud(command: Command, usage: Usage) -> None:
    """The words before the first option name a group of resources, a verb, and then the resource itself."""
    first_option = min((each.position for each in usage.options if each.role is None), default=99) - len(
        usage.subcommand
    )
    path = usage.operands[: max(first_option, 0)][:6]
    verb_at = next(
        (at for at, word in enumerate(path) if kind_of(words_in(word.rpartition(":")[2])[:1], "deploy")), None
    )
    words = [
        part
        for word in (
            *(group for group in usage.subcommand if not kind_of([group], "deploy")),
            *path[: None if verb_at is None else verb_at + 1],
        )
        for part in words_in(word)
    ]
    kind = kind_of(words, "deploy")
    if verb_at is not None:
        command.subcommand, command.operands = (
            [*usage.subcommand, *path[: verb_at + 1]],
            usage.operands[verb_at + 1 :],
        )
        # In `releases list` and `backup restore list` the earlier verbs are groups, but that can't be told for sure.
        if (
            (
                kind in ("query", "secret")
                and any(word in GRAVE_VERBS or word in _CHANGES for word in command.operands[:1])
            )
            or (kind not in ("query", "secret") and not _READS.isdisjoint(command.operands[:2]))
            or words[-1] in ("ssh", "exec", "console", "shell", "connect")
        ):
            kind = "remote"
        elif kind == "deploy" and not {"delete", "destroy"}.isdisjoint(command.operands[:2]):
            kind = "destroy"
    command.known = kind is not None
    command.is_at_least(kind or "remote", None if kind else "has a subcommand that the policy doesn't know")
    for name in command.operands if kind != "query" else ():
        command.names("maybe", name)


def guess(command: Command) -> None:
    """An unknown command is held whatever it is called, but a grave verb raises its tier."""
    plain = [
        word
        for word in command.words[:3]
        if word.replace("-", "").replace(":", "").replace("_", "").replace(".", "").isalnum()
    ]
    words = [part for word in plain for part in words_in(word)]
    for word in words if _READS.isdisjoint(words) else ():
        if word in (
            "deploy",
            "destroy",
            "publish",
            "purge",
            "wipe",
            "refund",
            "drop",
            "migrate",
            "revoke",
            "rotate",
        ) or (word in GRAVE_VERBS and any(map(names_production, command.words[:10]))):
            command.is_at_least(GRAVE_VERBS[word], f"is not known to the policy, and its words say '{word}'")
