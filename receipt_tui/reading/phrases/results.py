"""Whether a producer's words say that a check passed. Anything short of a plain yes is not a pass."""

import re

from receipt_tui.reading.phrases.wording import bare, is_placeholder
from receipt_tui.receipt.terms import Result
from receipt_tui.text.folding import folded

_PLAIN: dict[str, Result] = {
    "pass": "pass",
    "passed": "pass",
    "ok": "pass",
    "fail": "fail",
    "failed": "fail",
    "skipped": "skipped",
    "unclear": "unclear",
}
_BAD = (
    r"(?:fail(?:ed|ures?|ing|s)?|errors?|broken|violations?|regressions?|problems?|issues?|vulnerabilities)"
)

_NOTHING_RAN = (
    r"(?<![\d.,/])0 (?:tests? )?(?:passed|passing|ran|run|collected)|no tests? (?:ran|found|collected)"
    r"|\b(?<![.,/])0 tests(?:$|[,.)])|ran 0 |\b0/0\b|pass(?:ed)?[=:] ?0\b"
)
# Each stands for a good result, though it holds a bad word.
_NO_FAILURES = (
    r"\b(?:(?<![.,/])0|no|zero|without)(?: (?!passed"
    rf"|tests? pass)[a-z-]{{1,15}}){{0,2}} {_BAD}\b(?: or {_BAD})?"
    rf"|\b{_BAD}[=:] ?(?:0|none)\b|\bfail 0\b|\b(?:sin|sem) (?:errore?s|erros|falhas|fallos)"
    r"|\b0 (?:erros|errores|falhas)"
    r"|(?:エラー|失敗)[はが:： ]{0,2}(?:なし|0)|[无無零](?:错误|报错|失败)"
    r"|(?<!\d)0 ?[个件]?(?:失败|失敗|错误)|keine fehler|aucune erreur"
)
# Bad words that describe what is tested, or a failure that was wanted.
_NOT_A_FAILURE = (
    r"\bfail(?:s|ed)?[- ](?:closed|open|safe|fast|over|loud)\w*|\bexpected(?:ly)? (?:to )?fail\w*|\bxfail\w*"
    r"|\b(?:error|failure)[- ](?:handling|messages?|paths?|cases?|modes?|states?|codes?|responses?|boundary"
    r"|logs?)"
    r"|\b(?:on|upon|of|for|if|when|after) (?:an? |the )?(?:failure|error)s?\b|\bpass/fail\b|\bpass[- ]through"
    r"|\b(?:previously|formerly|was|were|used to|no longer) fail\w*"
    r"|\bfail\w*[ -](?:without|before)[ -](?:the |this )?(?:change|fix|patch)|\b0 (?:skipped|pending|todo|ignored)"
    r"|\bskip(?:ped)?[=:] ?0\b"
)
_WANTED = (
    r"\bfail\w* as (?:expected|intended|designed)|\b(?:correctly|intentionally|deliberately) fail\w*"
    r"|fail\w* \(expected\)"
)
_GOOD = f"{_NO_FAILURES}|{_WANTED}"
_SINCE_FIXED = (
    r"(?<!not )(?<!be )\b(?:now|then|rerun|re-run|retry|after (?:the )?fix(?:es|ing)?"
    r"|since fixed)\b[^.;]{0,40}?"
    r"(?<!not )\b(?:pass(?:e[sd]|ing)?|green|clean)\b"
    r"|\bpass(?:e[sd]|ing)? (?:now|after|on (?:the )?(?:rerun|retry))"
    r"|(?:→|->) ?(?:all )?(?:pass\w*|green)"
)
_ANSWERED_NO = r"\b(?:pass(?:e[sd]|ing)?|ok|success(?:ful)?|green)[?:=] ?(?:false|no)(?:$|[,.;)])"
_FAIL = (
    r"\bfail(?:ed|ures?|ing|s)?\b|\bnot ok\b|\b[1-9]\d* (?:[a-z]{1,12} )?(?:errors?|broken|violations?)\b"
    r"|\berrors?[=:] ?[1-9]|^error\b|\berrored"
    r"|\bexit(?:ed)?(?: with)?(?:[ _](?:code|status))?[ :=]{1,3}-?[1-9]"
    r"|(?:\bnot|n't|\bnever|\bno longer) (?:all |yet )?(?:pass|succe|green|clean|compil|build\b|work)"
    r"|\bunsuccessful"
    r"|^(?:broken|red|ng|timeout)\b|\b(?:is|are|still) (?:broken|red)\b|\btimed out|\bcrashed|[❌✗✘✖🔴]"
    r"|\bfall[oóa]\b|\bfallid|\bfalh(?:ou|a|aram)|\béchou|\béchec|fehlgeschlagen|nicht bestanden"
    rf"|n[aã]o pass(?:ou|am?)\b|{_ANSWERED_NO}"
    r"|失敗|失败|不合格|[未不]通[过過]|실패|провал"
)
_SURE_FAILURE = (
    r"[❌✗✘✖🔴]|\bnot ok\b|^\W{0,3}(?:fail|error|broken)"
    r"|(?<![\w#.-])[1-9]\d{0,5} (?:[a-z-]{1,15} ){0,2}(?:fail|error|broken|violation)"
    r"|(?:fail\w{0,4}|errors?)[=:] ?[1-9]|[1-9] ?[个件]?(?:失败|失敗)"
)
_CHECK_FAILED = (
    r"\b(?:failed|failing|errored|unsuccessful|still|currently|exit|fallid|falh|échou|fehlgeschlagen)"
    r"|\b(?:tests?|suite|build|lint|check|ci|run|job|step|it)\W{1,3}(?:\w{1,12} )?(?:fail|timed out|crashed"
    r"|not|is broken|is red)"
    r"|(?:not|n't) (?:all |yet )?(?:pass|succe|compil)|^\W{0,9}(?:timed out|crashed)|[未不]通[过過]|不合格"
    r"|(?:失敗|失败|실패)(?:$|[し。（(:：，,])"
)
_LEADING_PASS = (
    r"(?:[✅✓✔](?!.{0,300}\b(?:pending|partial))|pass(?:ed)?\b(?! \(?(?:partial|mostly))"
    r"|\d+ (?:tests )?passed\b)"
)
_SKIPPED = (
    r"(?<!\d )\bskip(?:ped)?\b(?![=:] ?\d)|(?:\bnot|n't|\bnever) (?:yet |been |be )?(?:re-?)?(?:run|ran|executed|tested"
    r"|attempted)\b"
    r"|^no\b[^.;]{0,60} (?:run|executed)\b|^n/a\b|not applicable|n[aã]o (?:foi |foram )?(?:execut|aplic|rod)"
    r"|no ejecutad|non exécuté|nicht ausgeführt|未実[施行]|スキップ|未[运執执]行|跳过|미실행"
)
_DOUBT = (
    r"\b(?:to|not) (?:be |yet )?(?:pass|green|clean|succeed)"
    r"|\b(?:should|must|will|would|may|might|probably|likely|if|while|until|once|unless|whether|ensure|make sure"
    r"|expect(?:ed|s)?|needs?|assumed?)\b[^.;,()]{0,40}?\b(?:pass|succe|green|clean|ok\b|work|verified)"
    r"|^(?:expect(?:ed)?|verify|confirm|check that|run)\b"
    r"|\b(?:pending|incomplete|inconclusive|unverified|unknown"
    r"|unclear|flaky|partial(?:ly)?|mostly|almost|tbd|in progress)\b|\bnot (?:yet |been )?(?:verified"
    r"|confirmed|checked"
    r"|validated)|\?$|[⏳❓]"
)
# A pass for a part, or for another day, or with trouble beside it. Unlike a doubt, it holds after a leading "passed".
_HEDGED = (
    r"\b(?:except|but|however|apart from|other than)\b(?![^.;]{0,40}warning)"
    r"|\b(?:only(?: \d+)?|some|half|most|few|previously|last|was|were)(?: tests?)? pass(?:ed|ing)?\b"
    r"|(?<![\d.])\d\d?(?:\.\d+)? ?% (?:\w+ )?pass|\bpass rate:? (?!100)|\bred (?:in|on) "
)
_TROUBLE = r"(?<!\bno )\b(?:broken|crash(?:es|ing)|hangs?|hung|segfault\w*)\b"
_PASS = (
    r"(?<!first )(?<!second )(?<!this )(?<!\ba )(?<!one )(?<![a-z-])pass(?:e[sd]|ing)?(?![a-z-])"
    r"|\b(?:ok|green|clean(?:ly)?|succe(?:ss(?:ful(?:ly)?)?|eded|eds)|verified|confirmed|validated)\b(?![-/])"
    r"|\bexit(?:ed)?(?: with)?(?:[ _](?:code|status))?[ :=]{1,3}0\b|\brc[ =]0\b|[✅✓✔☑🟢]"
    r"|\b(?:passou|passam?|passaram|passando|pas[aoó]|pasan|pasaron|pasando|apro[vb]ad[oa]s?|sucesso|éxito|exitos[oa]"
    r"|verdes?"
    r"|réussie?s?|passent|verts?|bestanden|erfolgreich|grün)\b|成功|合格|通[过過]|パス|全绿|통과|성공"
    r"|пройден|успешн"
)
_NEGATED_PASS = (
    rf"(?:\b(?:not|no|none|nothing|never|cannot|unable|neither|nicht|não|nao|pas|non|не)|n't)"
    rf"(?: [\w-]{{1,15}}){{0,3}}? (?:{_PASS})|[未不没沒][能有]?(?:成功|通[过過]|合格)"
    r"|(?:成功|合格|パス)(?:せず|しな|していな)"
)
_RATIO = r"(?<![\d/.-])(\d{1,6}) ?(?:/|of|out of) ?(\d{1,6})(?![\d/])(?= (?:\w+ )?(?:pass|ok|green)|\)?$)"
_OLD = (
    r"pre-?existing|\bbaseline|already (?:fail|broken|red)|there before"
    r"|before (?:this|my|the) (?:change|work|pr|patch)|(?:also|same|fails?) on (?:main|master)|\bunrelated"
    r"|known failure|既存|既有|preexistente"
)
_NEW = (
    r"\bnew(?:ly)? (?:fail|broken|error)|\bregression\b(?! test| suite)|(?:caused|introduced) by (?:this|my)"
    r"|\(new\)"
)
_CODE_OR_PATH = (
    r"`[^`]*+`|“[^“”]{1,80}”|(?<!\S)(?:--\S++"
    r"|(?=\S{0,200}?(?:[a-z]/[\w.-]{1,80}[/.][a-z]|[a-z]\.[a-z]{2,4}\b))[!-~]++)"
)


def result_of(text: str) -> Result | None:
    """None when the words say nothing about a result."""
    return (_PLAIN.get(text) or _judge(text)) if text else None


def _judge(text: str) -> Result | None:
    if is_placeholder(text):
        return "unclear"
    words = re.sub(_CODE_OR_PATH, _outside_code, folded(text)).replace("_", " ").strip(" .*")
    nothing_ran = re.search(_NOTHING_RAN, words)
    words, good = re.subn(_GOOD, " ", words)
    words = re.sub(_NOT_A_FAILURE, " ", words)
    if failure := _failure_in(words, shouted="FAIL" in text):
        return failure
    if nothing_ran:
        return "unclear"
    passes = good or re.search(_PASS, words)
    if re.search(_SKIPPED, words):
        return "skipped" if not passes else "pass" if re.search(r"\d (?:\w+ )?pass", words) else "unclear"
    ratios = [(int(done), int(total)) for done, total in re.findall(_RATIO, words)]
    if any(done < total for done, total in ratios):
        return "unclear" if not passes or "skip" in words else "fail"
    if passes and re.search(_HEDGED, words):
        return "unclear"
    if not re.match(_LEADING_PASS, words) and (
        re.search(_DOUBT, words) or re.search(_NEGATED_PASS, words) or (passes and re.search(_TROUBLE, words))
    ):
        return "unclear"
    return "pass" if passes or (ratios and all(done == total > 0 for done, total in ratios)) else None


def _failure_in(words: str, *, shouted: bool) -> Result | None:
    """`unclear` when a sentence speaks of failing and doesn't say that a check failed."""
    failures = list(re.finditer(_FAIL, words))
    if not failures or re.search(_SINCE_FIXED, words[failures[-1].end() :]):
        return None
    if shouted or re.search(_SURE_FAILURE, words):
        return "fail"
    # Beside a tick, "fails" describes the behaviour that was checked.
    if re.search(rf"^{_LEADING_PASS}|[✅✓✔]", words) and not re.search(r"\b(?:but|except|still)\b", words):
        return None
    return (
        "fail"
        if (len(words.split()) <= 4 and len(words) < 30) or re.search(_CHECK_FAILED, words)
        else "unclear"
    )


def _outside_code(match: re.Match[str]) -> str:
    """Commands and paths say nothing about a result; quoted output does."""
    inside = match[0].strip("`")
    is_output = bare(inside) in _PLAIN or re.search(
        r"\d (?:pass|fail|error)|(?:pass|fail)\w{0,3}=\d|^exit \d", inside
    )
    return inside if is_output and match[0].startswith("`") else " "


def was_failing_before(text: str) -> bool | None:
    words = folded(text)
    if re.search(rf"\bnot (?:{_OLD})", words):
        return False
    if re.search(rf"{_OLD}|\bnot (?:an? )?(?:{_NEW})", words):
        return True
    return False if re.search(_NEW, words) else None
