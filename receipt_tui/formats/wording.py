"""What producers mean by their words: nothing, an unfilled template, a settled matter, a status."""

import re
from functools import lru_cache

from receipt_tui.core.receipt import Progress

_DECORATION = " \t\n_*`~\"'.。!()（）[]-–—✅✓✔🟢🎉\ufe0f"
_BARE_NOTHING = {"", "no", "false", "0", "{}", "na", "empty", "nao", "não", "non", "nein", "ok", "clear", "/"}
_NOTHING = re.compile(
    r"(?:(?:currently|there (?:are|is)(?: currently)?) )?"
    r"(?:(?:none|nothing|nil|null|n/a|n\.a|not applicable|not needed|not required|not blocked|unblocked|all clear"
    r"|ningun[oa]?|ningún|nada|nenhuma?|n[aã]o (?:h[aá]|se aplica|aplic[aá]vel)|no (?:hay|aplica)"
    r"|aucune?|rien|néant|sans objet|keine?[rs]?|nichts|entfällt|nessun[oa]?|нет|отсутствуют)\b(?! of\b)(?! works)"
    r"|(?:no|zero|0|sin|sem|pas de)(?: [\w/-]{1,20}){0,4} (?:blockers?|blocking|issues?|questions?|items?|risks?"
    r"|actions?|steps?|concerns?|uncertainty|impediments?|follow-ups?|work|tasks?|decisions?|bloque\w+|blocages?"
    r"|pend[eêi]\w+)\b"
    r"|(?:現時点で|現在|現状|特に|目前|当前|暂时)?[はも、]?(?:ブロッカー[はも]?)?(?:なし|無し|ない|ありません|該当なし|없음|없습니다)"
    r"|(?:目前|当前)?(?:暂无|暫無|没有(?=$|[\W阻])|[无無](?![法权權效响]))"
    r")"
)
_BUT = re.compile(
    r"\b(?:but|however|except|although|though|other than|apart from|aside from|besides|beyond|until|unless"
    r"|waiting|awaiting|blocked (?:on|by)|(?<!no )(?:still|must)|needs? (?:an?|to|approval)|pero|salvo|mas|exceto"
    r"|mais|sauf|aber|außer)\b|\?|ただし|但|待ち"
)
_PLACEHOLDER = re.compile(
    r"\[[^\[\]]{2,200}\]|<[^<>@:]{2,200}>|\{\{?[^{}:]{2,200}\}\}?|\$\{\w+\}|yyyy-mm-dd.{0,20}|\.{3}|…|_{3,}"
    r"|tbd|todo|xxx+|pass ?[/|] ?fail|yes ?[/|] ?no|\w+(?: \| \w+){2,}"
)
_SETTLED = re.compile(
    r"^(?:~~|✅|✔|☑)|(?:^|[(\[（【]|[-–—→:] )(?:now |all |already )?"
    r"(?:resolved|fixed|cleared|answered|closed|unblocked|done|decided|resuelto|resolvido|résolu|gelöst|erledigt)"
    r"(?: (?:in|on|by|via|with) [^;]{1,60}| \d[\d-]{3,12})?(?:[)\]:.,]| [-–—(]|$)"
    r"|\b(?:is|was|been|now) (?:now )?(?:resolved|cleared)\.?$|解決済|解消済|已解决|已解決|해결됨"
)
_CONDITIONAL = re.compile(r"\b(?:until|once|unless|when|if|after|before|not|partly|partially|but|still)\b")
_NOT_BLOCKING = re.compile(
    r"\bnon[- ]?block|\bnot (?:an? |currently )?(?:hard )?block|\bno longer block|(?:does not|doesn't|do not) block"
    r"|n[aã]o[- ]bloque|no bloque|non bloquant|非阻塞|不阻塞"
)
_NEGATED = re.compile(
    r"\b(?:no|non|not|0|zero|without|never)[ -](?:longer |known |open )?(?:block|fail|error|review need)\w*"
    r"|\bunblocked|\bfail[ -](?:closed|open|safe|fast)|\b(?:blockers?|failures?|failed)[:=] ?(?:none|0)"
    r"|\b(?:blockers?|failures?|errors?) (?:resolved|fixed|cleared)|\bno approval \w+"
)
_PROGRESS: dict[Progress, str] = {
    "awaiting-approval": r"approval (?:blocked|pending|needed|required)|\bheld\b|承認待|待审批|待批准"
    r"|(?:awaiting|pending|needs?|requires?|waiting (?:for|on)|blocked on|ready for) (?:\w+ ){0,2}(?:approval|sign ?off)",
    "blocked": r"\bblocked|\bstuck|\bon hold|\bbloque?ad|\bbloqué|\bblockiert|ブロック|阻塞|차단|заблок",
    "failed": r"\bfail(?:ed|ure|ing)?\b|^error|\baborted|\bcrashed|\breverted|\brolled back|\btimed out|\bgave up"
    r"|\bfallid|\bfalh|\béchec|\béchou|\bfehlgeschlagen|失敗|失败|실패",
    "needs-review": r"(?:needs?|for|in|awaiting|pending|under|requires?) (?:\w+ )?review|^review|\bvalidating"
    r"|review (?:needed|required|requested|pending|ready)|awaiting (?:human|user)|レビュー待|待审核",
    "unfinished": r"\bin ?progress|\bpartial|\bincomplete|\bunfinished|\bnot (?:yet )?(?:done|complete|finished|ready"
    r"|started)|\bpaused|\bwip\b|^(?:pending|open|todo|draft|active|running|started|waiting|cancell?ed)\b|\bongoing"
    r"|\ben (?:curso|progreso|cours)|\bem (?:andamento|progresso)|\bparcial|\bin arbeit|進行中|作業中|进行中|未完|진행",
    "finished": r"(?<!not )(?<!yet )\b(?:done|completed?|finished|success(?:ful)?|succeeded|shipped|merged|resolved"
    r"|closed|delivered|implemented|passed|pass|ok|completad[oa]|conclu[ií]d[oa]|terminad[oa]|terminée?|fertig"
    r"|abgeschlossen|erledigt|готово)\b|(?<!未)(?:完了|完成)|완료",
}


def bare(text: str) -> str:
    """In lower case, without the marks and punctuation around it."""
    return text.strip(_DECORATION).lower()


def is_placeholder(text: str) -> bool:
    return _PLACEHOLDER.fullmatch(text.strip(" \n_*`").lower() or text) is not None


def is_nothing(text: str) -> bool:
    """`None.` and its kin, unless a real item follows."""
    words = bare(text)
    if words in _BARE_NOTHING or is_placeholder(text):
        return True
    return _NOTHING.match(words) is not None and not _BUT.search(words)


def is_settled(text: str) -> bool:
    """Marked as resolved, answered or done."""
    words = text.lower()
    found = _SETTLED.search(words)
    if not found:
        return False
    return found.start() == 0 or not _CONDITIONAL.search(words)


def is_not_blocking(text: str) -> bool:
    words = text.lower()
    return _NOT_BLOCKING.search(words) is not None and not re.search(r"\b(?:but|however) .{0,40}block", words)


def truth(text: str) -> bool | None:
    return {"true": True, "yes": True, "false": False, "no": False}.get(bare(text))


@lru_cache(maxsize=1024)
def progress_of(status: str) -> tuple[Progress, ...]:
    """What a status means. Several words may stand together."""
    words = re.sub(r"[\s_-]+", " ", _NEGATED.sub(" ", bare(status).replace("_", " "))).strip()
    return tuple(meaning for meaning, pattern in _PROGRESS.items() if re.search(pattern, words))
