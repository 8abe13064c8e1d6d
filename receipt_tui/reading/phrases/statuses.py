"""What a status means."""

import re
from functools import lru_cache

from receipt_tui.reading.phrases.wording import bare, is_placeholder
from receipt_tui.receipt.receipt import Progress

_NEGATED = (
    r"\b(?:no|non|not|0|zero|without|never) (?:longer |known |open )?(?:block|fail|error|review need)\w*"
    r"|\bunblocked|\bfail (?:closed|open|safe|fast)|\b(?:blockers?|failures?|failed)[:=] ?(?:none|0)"
    r"|\b(?:blockers?|failures?|errors?) (?:resolved|fixed|cleared)|\bno approval \w+|\bwas blocked"
    r"|[无不]阻塞|ブロッカーなし"
)
_FINISHED = (
    r"done|completed?|finished|success(?:ful)?|succeeded|shipped|merged|resolved|closed|delivered|implemented"
    r"|passed|pass|ok|completad[oa]|conclu[ií]d[oa]|terminad[oa]|terminée?|fertig|abgeschlossen|erledigt"
    r"|готово"
)
_NOT_QUITE = r"(?:not|no|não|nao|non|pas|nicht|не|almost|nearly|mostly|partly|partially|half)(?: yet| fully)?"
_PROGRESS: dict[Progress, str] = {
    "awaiting-approval": (
        r"approval (?:blocked|pending|needed|required)|\bheld\b|承認待|待审批|待批准"
        r"|(?:awaiting|pending|needs?|requires?|waiting (?:for|on)|blocked on"
        r"|ready for) (?:\w+ ){0,2}(?:approval|sign ?off)"
    ),
    "blocked": r"\bblocked|\bstuck|\bon hold|\bbloque?ad|\bbloqué|\bblockiert|ブロック|阻塞|차단|заблок",
    "failed": (
        r"\bfail(?:ed|ure|ing)?\b|^error|\baborted|\bcrashed|\breverted|\brolled back|\btimed out|\bgave up"
        r"|\bnot ok"
        r"|\bfallid|\bfalh|\béchec|\béchou|\bfehlgeschlagen|失敗|失败|실패"
    ),
    "needs-review": (
        r"(?:needs?|for|in|awaiting|pending|under|requires?) (?:\w+ )?review|^review(?:ing)?\b|\bvalidating"
        r"|review (?:needed|required|requested|pending|ready)|(?:awaiting|needs) (?:human|user)|レビュー待"
        r"|待审核"
    ),
    "unfinished": (
        rf"\b{_NOT_QUITE} (?:{_FINISHED}|ready|started)\b|\bin ?progress|\bpartial|\bincomplete|\bunfinished"
        r"|\bpaused"
        r"|\bwip\b|^(?:pending|open|todo|draft|active|running|started|waiting|cancell?ed|triage)\b|\bongoing"
        r"|\ben (?:curso|progreso|cours)|\bem (?:andamento|progresso)|\bparcial|\bin arbeit|進行中|作業中"
        r"|进行中|未完|진행"
    ),
}
_DONE = rf"\b(?:{_FINISHED})\b|(?<!未)(?:完了|完成)|(?<!미)완료"


def progress_of(status: str) -> tuple[Progress, ...]:
    """Several words may stand together. Of a status that runs on into prose, only the start counts."""
    return _meanings(status[:200])


@lru_cache(maxsize=1024)
def _meanings(status: str) -> tuple[Progress, ...]:
    if is_placeholder(status):
        return ()
    start = bare(status).partition(". ")[0].partition("\n")[0]
    words = re.sub(_NEGATED, " ", " ".join(start.replace("_", " ").replace("-", " ").split()[:12])).strip()
    meanings = [meaning for meaning, pattern in _PROGRESS.items() if re.search(pattern, words)]
    if re.search(_DONE, re.sub(rf"\b{_NOT_QUITE} \w+", "", words)):
        meanings.append("finished")
    return tuple(meanings)
