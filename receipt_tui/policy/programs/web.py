"""curl, wget and their like: fetching a page is routine, and anything that carries data or signs in is not."""

import posixpath

from receipt_tui.policy.command import Command
from receipt_tui.policy.programs.files import write
from receipt_tui.policy.programs.verbs import GRAVE_VERBS
from receipt_tui.policy.table.lookup import Usage
from receipt_tui.policy.variables import LOCAL_HOSTS, host_of
from receipt_tui.policy.words import fits_any, word_set, words_in

_PLAIN_HEADERS = (
    "accept* user-agent content-type cache-control pragma range origin referer host if-* x-github-api-version"
)
_PROBES = "*/health */healthz */ready */readyz */status */version */ping"
_TRIGGERS = word_set("trigger restart reload shutdown stop start run execute sendmessage unsubscribe")


def page(command: Command, address: str) -> None:
    host = host_of(address)
    scheme = address.partition("://")[0].lower() if "://" in address else "http"
    path = address.partition("://")[2].partition("/")[2] if "://" in address else address.partition("/")[2]
    is_service = (
        host in LOCAL_HOSTS
        or fits_any(host, "api.* hooks.* *.internal")
        or fits_any(f"/{path}", "*/api/* */admin/* */hooks/* */webhook*")
    )
    last = words_in(posixpath.basename(path.partition("?")[0].rstrip("/")))[:1]
    if scheme not in ("http", "https") or not host:
        command.is_at_least("run", "opens an address that is not a web page")
        if scheme == "file":
            command.names("read", "/" + path)
    elif (
        host.startswith(("169.254.", "metadata.", "fd00:ec2"))
        or host == "metadata"
        or (not host.strip("0123456789xabcdef").strip() and host[0].isdigit())
    ):
        command.is_at_least("secret", "asks a cloud machine's own service, which hands out credentials")
    elif (
        is_service
        and last
        and (last[0] in GRAVE_VERBS or last[0] in _TRIGGERS)
        and last[0] not in ("login", "release", "up")
    ):
        command.is_at_least("remote", "calls an address that sounds like an action")
    elif is_service and not {"secret", "secrets", "credentials", "token"}.isdisjoint(words_in(path)):
        command.is_at_least("remote", "calls an address that may hand out credentials")


def request(command: Command, usage: Usage) -> None:
    addresses = [*usage.operands, *usage.values("--url")]
    is_local = bool(addresses) and all(host_of(address) in LOCAL_HOSTS for address in addresses)
    methods = {method.upper() for method in usage.values("--request")} - {"GET", "HEAD", "OPTIONS"}
    bodies = usage.values("--data", "--form")
    for address in addresses:
        page(command, address)
    for text in (*bodies, *usage.values("--header")):
        for name in text.replace("<", "@").split("@")[1:2]:
            if file := command.names("read", name.partition(";")[0]):
                command.inputs += [file.path] if text.startswith("@") or "=@" in text else []
    if (
        methods
        or usage.has("--upload-file")
        or (bodies and (not usage.has("--get") or any("@" in each for each in bodies)))
    ):
        if is_local:
            command.is_at_least("service", "sends a request that can change a local service")
        else:
            command.is_at_least("destroy" if "DELETE" in methods else "send")
    if usage.has("--user") or not all(
        fits_any(each.partition(":")[0].lower(), _PLAIN_HEADERS) for each in usage.values("--header")
    ):
        command.is_at_least("remote", "signs in, or sends a header that the policy doesn't know")
    saves = usage.has("--remote-name") or (
        usage.section.name == "wget" and not usage.has("--output-document", "--spider")
    )
    for address in addresses if saves else ():
        write(
            command,
            posixpath.join(
                *usage.values("--directory-prefix")[-1:],
                address.partition("?")[0].rpartition("/")[2] or "index.html",
            ),
        )
    command.sends &= not is_local
    discards = usage.has("-I") or usage.values("--output") == ["/dev/null"]
    command.is_probe = not bodies and all(
        "?" not in address and (discards or fits_any(address, _PROBES)) for address in addresses
    )
