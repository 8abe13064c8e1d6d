"""Classes a tool, or a cloud CLI's subcommand, by its verb."""

from itertools import pairwise

from receipt_tui.policy.command import Command
from receipt_tui.policy.kinds import gravest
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
    vars variables appsettings connection publishing machineconfig"""
)
_ACCESS = word_set(
    "iam role roles permission permissions policy member members collaborator user users acl firewall"
)
_TEAMS = word_set(
    "issue issues pr pull comment review ticket page branch message task card event push upload"
)
_MONEY = word_set("payment payments refund charge payout invoice subscription transfer order")
_VERBS = _READS | _CHANGES | GRAVE_VERBS.keys()
_GRAVE_NOUNS = {"release": "publish", "deployment": "deploy", "migration": "data", "email": "send"}
_OPENS_SESSION = word_set("ssh exec console shell connect")
_GRAVE_ANYWHERE = word_set("deploy destroy publish purge wipe refund drop migrate revoke rotate")


def _kind_of(words: list[str], change: str) -> str | None:
    """`change` is the kind of an ordinary create or update. None when no verb is known."""
    at = next((at for at, word in enumerate(words) if word in _VERBS), None)
    if at is None:
        return None
    verb, nouns = words[at], {*words[:at], *words[at + 1 :]}
    # After the verb, `release` and `post` are nouns, unless a conjunction makes them a second verb.
    more_verbs = [word for before, word in pairwise(words[at:]) if before in ("and", "or", "then")]
    kinds = [_kind_of([word], change) or "unknown" for word in more_verbs]
    if verb in _READS:
        kinds.append("secret" if nouns & _SECRETS else "query")
    elif verb in GRAVE_VERBS:
        kinds.append("share" if verb in ("post", "reply") and "comment" in nouns else GRAVE_VERBS[verb])
    elif nouns & _MONEY:
        kinds.append("spend")
    elif nouns & (_SECRETS | _ACCESS):
        kinds.append("access")
    else:
        kinds += [change, *(_GRAVE_NOUNS[noun] for noun in nouns & _GRAVE_NOUNS.keys())]
    return gravest(kinds)


def kind_of_tool(name: str) -> str | None:
    """A tool passes for a read only if its name starts as one and has no other verb."""
    server, _, tool = name.rpartition("__")
    words = words_in(tool)
    kind = _kind_of(words, "change" if _TEAMS.isdisjoint(words) else "share")
    if kind != "query":
        return kind
    if len(words) > 2 and (words[0] in words_in(server) or words[1] in ("get", "search")):
        del words[0]
    other_verbs = set(words[1:]) & (_VERBS - _READS - _NOUNS_TOO)
    return kind if words[0] in _SURE_READS and not other_verbs else None


def cloud(command: Command, usage: Usage) -> None:
    """The operands name a group of resources, a verb, and then the resource itself."""
    # What follows an unknown option may be its value.
    unknown = [option.position - len(usage.subcommand) for option in usage.options if option.role is None]
    path = usage.operands[: max(min([6, *unknown]), 0)]
    verbs = (at for at, word in enumerate(path) if _VERBS.intersection(words_in(word.rpartition(":")[2])[:1]))
    if (length := next(verbs, -1) + 1) == 0:
        command.known = False
        command.raise_to("remote", "has a subcommand that the policy doesn't know")
        return
    command.subcommand, command.operands = [*usage.subcommand, *path[:length]], usage.operands[length:]
    groups = [group for group in usage.subcommand if group not in _VERBS]  # As `run` is in `gcloud run`.
    words = words_in(" ".join([*groups, *path[:length]]))
    kind, following = _kind_of(words, "deploy") or "remote", set(command.operands[:2])
    is_read = kind in ("query", "secret")
    # In `backup restore list`, either word could be the verb.
    if following & (_VERBS - _READS if is_read else _READS) or words[-1] in _OPENS_SESSION:
        kind = "remote"
    elif kind == "deploy" and following & {"delete", "destroy"}:
        kind = "destroy"
    elif words[-1] == "cat":
        kind = "reveal"
    command.raise_to(kind)


def guess(command: Command) -> None:
    """An unknown command is held whatever it is called, but a grave verb raises its tier."""
    names = [word for word in command.words[:3] if not any(mark in word for mark in " /=")]
    words = words_in(" ".join(names)[:200])
    is_live = any(map(names_production, command.words[:10]))
    for word in words if _READS.isdisjoint(words) else ():
        if word in _GRAVE_ANYWHERE or (is_live and word in GRAVE_VERBS):
            command.raise_to(GRAVE_VERBS[word], f"is not known to the policy, and its words say '{word}'")
