"""curl, wget and their like: fetching a page is routine, and anything that carries data or signs in is not."""

import posixpath

from receipt_tui.policy.command import Command
from receipt_tui.policy.programs.file_commands import write
from receipt_tui.policy.programs.verbs import GRAVE_VERBS
from receipt_tui.policy.table.lookup import Usage
from receipt_tui.policy.variables import LOCAL_HOSTS, host_of, is_secret_name
from receipt_tui.policy.words import fits_any, word_set, words_in

_PLAIN_HEADERS = (
    "accept* user-agent content-type cache-control pragma range origin referer host if-* x-github-api-version"
)
_PROBES = "*/health */healthz */ready */readyz */status */version */ping"
_SERVICE_HOSTS = "api.* hooks.* *.internal"
_SERVICE_PATHS = "*/api/* */admin/* */hooks/* */webhook*"
_WEBHOOKS = "hooks.* */webhook/* */webhooks/*"
_METADATA_HOSTS = "169.254.* metadata metadata.* fd00:ec2* 0x*"
_ACTIONS = word_set(
    "trigger restart reload shutdown stop start run execute unsubscribe cron sync rebuild"
) | (GRAVE_VERBS.keys() - {"login", "release", "up"})


def request(command: Command, usage: Usage) -> None:
    addresses = [*usage.operands, *usage.values("--url")]
    is_local = bool(addresses) and all(host_of(address) in LOCAL_HOSTS for address in addresses)
    for address in addresses:
        _weigh_address(command, address)
    _weigh_contents(command, usage, is_local)
    is_wget = command.program == "wget"
    if usage.has("--remote-name") or (is_wget and not usage.has("--output-document", "--spider")):
        folder = "".join(usage.values("--directory-prefix")[-1:])
        for address in addresses:
            write(command, posixpath.join(folder, posixpath.basename(_path_of(address)) or "index.html"))
    command.sends &= not is_local
    discards = usage.has("-I") or usage.values("--output") == ["/dev/null"]
    are_probes = all("?" not in each and (discards or fits_any(each, _PROBES)) for each in addresses)
    command.sends_little = are_probes and command.kind.name == "fetch" and not usage.has("--data")


def _weigh_address(command: Command, address: str) -> None:
    host, path = host_of(address), _path_of(address)
    scheme = address.partition("://")[0].lower() if "://" in address else "http"
    is_service = host in LOCAL_HOSTS or fits_any(host, _SERVICE_HOSTS) or fits_any(path, _SERVICE_PATHS)
    names = [*path.lower().split("/"), *words_in(posixpath.basename(path.rstrip("/")))[:1]]
    parameters = [pair.partition("=")[0] for pair in address.partition("?")[2].split("&")]
    if any(map(is_secret_name, parameters)) or "KEY" in map(str.upper, parameters):
        command.raise_to("remote", "signs in with a key in its address")
    if scheme not in ("http", "https") or not host:
        command.raise_to("run", "opens an address that is not a web page")
        if scheme == "file":
            command.note_file("read", path)
    elif fits_any(host, _METADATA_HOSTS) or host.isdigit():
        command.raise_to("secret", "asks a cloud machine's own service, which hands out credentials")
    elif is_service and (_ACTIONS.intersection(names) or fits_any(f"{host}{path}", _WEBHOOKS)):
        command.raise_to("remote", "calls an address that sounds like an action")
    elif is_service and not {"secret", "secrets", "credentials", "token"}.isdisjoint(words_in(path)):
        command.raise_to("reveal")


def _weigh_contents(command: Command, usage: Usage, is_local: bool) -> None:
    methods = {method.upper() for method in usage.values("--request")} - {"GET", "HEAD", "OPTIONS"}
    bodies, headers = usage.values("--data", "--form"), usage.values("--header")
    for text in (*bodies, *headers):
        if text.startswith("@") or "=@" in text or "=<" in text:
            command.note_input(text.replace("=<", "=@").partition("@")[2].partition(";")[0])
    # With --get, the data only goes into the address.
    has_body = bodies and (not usage.has("--get") or any("@" in body for body in bodies))
    if (methods or has_body or usage.has("--upload-file")) and is_local:
        command.raise_to("service", "sends a request that can change a local service")
    elif methods or has_body or usage.has("--upload-file"):
        command.raise_to("destroy" if "DELETE" in methods else "send")
    if usage.has("--user") or not all(
        fits_any(each.partition(":")[0].lower(), _PLAIN_HEADERS) for each in headers
    ):
        command.raise_to("remote", "signs in, or sends a header that the policy doesn't know")


def _path_of(address: str) -> str:
    return "/" + address.partition("?")[0].split("://", 1)[-1].partition("/")[2]
