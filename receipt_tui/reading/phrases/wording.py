"""What producers mean by their words: nothing, an unfilled template, a matter that is settled."""

import re

from receipt_tui.text.folding import folded

_DECORATION = " \t\n_*`~\"'.。!()（）[]-–—✅✓✔🟢🎉\ufe0f"
_BARE_NOTHING = frozenset(
    {
        "",
        "none",
        "nothing",
        "n/a",
        "na",
        "nil",
        "null",
        "no",
        "false",
        "0",
        "{}",
        "empty",
        "não",
        "non",
        "nein",
        "/",
    }
)
_NOTHING_WORD = (
    r"(?:none|nothing|nil|null|n/a|n\.a|not (?:applicable|needed|required|blocked)|unblocked|all clear"
    r"|ningun[oa]?|ningún|nada|nenhuma?|n[aã]o (?:h[aá]|se aplica|aplic[aá]vel)|no (?:hay|aplica)"
    r"|aucune?|rien|néant|sans objet|keine?[rs]?|nichts|entfällt|nessun[oa]?|нет|отсутствуют)"
)
_MATTER = (
    r"(?:blockers?|blocking|blocked|issues?|questions?|items?|risks?|actions?|steps?|concerns?"
    r"|uncertaint\w{1,3}"
    r"|impediments?|follow-ups?|work|tasks?|bloq\w{1,9}|blocages?|pend[eêi]\w{1,7}|pregunt\w{1,3}"
    r"|pergunt\w{1,3}"
    r"|fragen|punkte|blockaden?|impedimentos?)"
)
# What may follow "none" and leave it none. "No access to staging" and "None of the tests run" are something.
_QUALIFIER = (
    r"(?:currently|known|identified|recorded|reported|noted|found|remain\w{0,3}|left|open|outstanding|pending"
    r"|required|needed|yet|so far|right now|now|at|as of|for|from|in|on this|to (?:report|note|do|merge)|that"
    r"|active|hard|technical|critical|major|new|further|else|external|specific|beyond|really|are|is|exists?"
    r"|encountered|observed|conocid\w{1,2}|conhecid\w{1,2}|por|no|en|de momento|actu\w{2,9}|atu\w{2,9}"
    r"|t[eé]cnic\w{1,2}"
    r"|ativ\w{1,2}|identifi\w{1,5}|connue?|pour|à|bekannte?n?|offene?n?|aktuell\w{0,2}|derzeit)"
)
_ENDS = r"\s?(?:$|[^\w\s])"
_NOTHING = (
    r"(?:(?:currently,?|there (?:are|is)(?: currently)?) )?"
    rf"(?:{_NOTHING_WORD}(?:{_ENDS}| (?:{_QUALIFIER}|{_MATTER})\b)"
    rf"|(?:no|zero|0|sin|sem|pas de)(?: [\w/-]{{1,20}}){{0,3}} {_MATTER}(?:{_ENDS}"
    rf"| (?:{_QUALIFIER}|{_MATTER}|or)\b)"
    r"|(?:現時点で|現在|現状|今のところ)?[はも、]?(?:特に)?(?:ブロッカー[はも]?)?(?:なし|無し|ない"
    r"|ありません|該当なし)"
    r"|(?:현재 |해당 )?없(?:음|습니다)|(?:目前|当前|暂时)?(?:暂无|暫無|没有|无|無)(?:$|\W(?<! )"
    r"|.{0,6}(?:阻塞|阻碍|问题|待办)))"
)
_BUT = (
    r"\b(?:but|however|except|although|though|other than|apart from|aside from|besides|beyond|until|unless"
    r"|waiting|awaiting|blocked (?:on|by)|still|must|needs? (?:an?|to|approval)|pero|salvo|mas|exceto"
    r"|mais|sauf|aber|außer)\b|\?|ただし|但|待ち"
)
_PLACEHOLDER = re.compile(
    r"\[[^\[\]]{2,200}\]|<[^<>@:]{2,200}>|\{\{?[^{}:]{2,200}\}\}?|\$\{\w+\}|yyyy-mm-dd.{0,20}|\.{3}|…|_{3,}"
    r"|tbd|todo|xxx+|pass ?[/|] ?fail|yes ?[/|] ?no|[\w`-]+(?: \| [\w`-]+){2,}"
)
_SETTLED = (
    r"^(?:~~|✅|✔|☑)|(?:^|[(\[（【✅] ?|[-–—→:] )(?:now |all |already )?"
    r"(?:resolved|fixed|cleared|answered|closed|unblocked|done|decided|resuelto|resolvido|résolu|gelöst"
    r"|erledigt)"
    r"(?: (?:in|on|by|via|with) [^;]{1,60}| \d[\d-]{3,12})?(?:[)\]:.,]| [-–—(]|$)"
    r"|\b(?:is|was|been|now) (?:now )?(?:resolved|cleared)\.?$|解決済|解消済|已解决|已解決|해결됨"
)
_CONDITIONAL = (
    r"\b(?:until|once|unless|when|if|before|not|partly|partially|but|still|must|should|decide|mark)\b"
)
_STILL_OPEN = r"\b(?:but|however|except|still|a?waiting)\b"
_FILLER = r"\b(?:the|this|that|an?|my|our|at|of|for|in|on|to|so|far|right|now|time|moment|currently)\b"
_ALL_IS_WELL = (
    r"\b(?:ready|complete[ds]?|done|finished|clean|clear|green|pass(?:e[sd]|ing)|resolved|fixed|merged|good|fine"
    r"|read-only|(?:can|to) (?:proceed|continue|start))\b"
)
_TROUBLE = r"\b(?:not|cannot|unable|missing|denied|down|fail\w*|broken)\b|n't"
_NOT_BLOCKING = (
    r"\bnon[- ]?block|\bnot (?:an? |currently )?(?:hard )?block|\bno longer block"
    r"|(?:does not|doesn't|do not) block"
    r"|n[aã]o[- ]bloque|no bloque|non bloquant|非阻塞|不阻塞"
)


def bare(text: str) -> str:
    """In lower case, without the marks and punctuation around it."""
    return folded(text).strip(_DECORATION)


def without_backticks(text: str) -> str:
    return text[1:-1] if text.count("`") == 2 and text[0] == text[-1] == "`" else text


def is_placeholder(text: str) -> bool:
    return _PLACEHOLDER.fullmatch(text.strip(" \n_*`").lower() or text) is not None


def is_blank(text: str) -> bool:
    """Empty, unfilled, or the one word for nothing."""
    return bare(text) in _BARE_NOTHING or is_placeholder(text)


def is_nothing(text: str) -> bool:
    """`None.` and its kin, unless a real item follows."""
    words = bare(text)
    if words in _BARE_NOTHING or is_placeholder(text):
        return True
    # Most text can't be one, and is spared the long pattern.
    if words.isascii() and not words.startswith(
        ("n", "0", "zero", "un", "all", "cur", "the", "au", "ri", "sin", "sem", "sans", "k", "pas ")
    ):
        return False
    return re.match(_NOTHING, words) is not None and not re.search(_BUT, words)


def may_be_something(text: str) -> bool:
    """For text that `is_nothing`: whether it is unfilled, or runs on into words that could be a real item."""
    words = bare(text)
    if words in _BARE_NOTHING:
        return False
    if not (nothing := re.match(_NOTHING, words)):
        return is_placeholder(text)
    rest = re.sub(f"{_NOT_BLOCKING}|{_FILLER}", " ", words[nothing.end() :])
    says_more = len(re.findall(r"\w+", rest)) > 1
    return says_more and bool(re.search(_TROUBLE, rest) or not re.search(_ALL_IS_WELL, words))


def is_settled(text: str) -> bool:
    """Marked as resolved, answered or done."""
    words = folded(text)
    if not (found := re.search(_SETTLED, words)):
        return False
    if words.startswith("~~"):
        return not re.search(_STILL_OPEN, words.rpartition("~~")[2])
    return not re.search(_CONDITIONAL if found.start() else _STILL_OPEN, words)


def is_not_blocking(text: str) -> bool:
    rest, denials = re.subn(_NOT_BLOCKING, " ", folded(text))
    return denials > 0 and not re.search(r"\b(?:but|however) .{0,40}block|\bblock(?:s|ed)\b", rest)


def truth(text: str) -> bool | None:
    return {"true": True, "yes": True, "false": False, "no": False}.get(bare(text))
