"""What a database client is told to do. A statement is a read only if every part of it is known to be one."""

import re
from itertools import pairwise

from receipt_tui.policy.command import Command
from receipt_tui.policy.shell.expansion import UNKNOWN
from receipt_tui.policy.table.lookup import Usage
from receipt_tui.policy.variables import is_secret_name
from receipt_tui.policy.words import fits_any, names_production, word_set

_READS = word_set("select with show describe desc explain values table")
_NEUTRAL = word_set("begin commit rollback end use")
_GRAVE = {
    "destroy": word_set("drop truncate"),
    "access": word_set("grant revoke"),
    "data": word_set(
        "insert update delete merge replace alter create copy load import upsert attach vacuum reindex refresh"
    ),
}
_NOT_READS = word_set(
    "into outfile dumpfile call exec execute do lock nextval setval shutdown kill dbcc waitfor go system source"
)
_FUNCTIONS = word_set(
    """count sum avg min max coalesce nullif ifnull isnull if iif cast convert round floor ceil abs length
    char_length lower upper trim left right substr substring concat concat_ws replace split_part position
    instr now date time datetime date_trunc date_part date_format date_sub date_add datediff extract to_char
    to_date to_timestamp strftime age current_database current_schema database version string_agg array_agg
    group_concat json_agg jsonb_agg json_extract jsonb_pretty jsonb_typeof jsonb_array_length
    jsonb_object_keys array_length unnest row_number rank dense_rank lag lead greatest least bool_and
    bool_or percentile_cont typeof hex md5 uniq todate tostring generate_series pg_size_pretty
    pg_database_size pg_relation_size pg_total_relation_size pg_is_in_recovery pg_get_constraintdef
    pg_get_indexdef pg_typeof format_type to_regclass numeric decimal varchar select from where and or not
    in exists any all as on join using over filter by values when then else union having distinct group
    explain with between like limit lateral is"""
)
_PSQL_READS = r"\\(?:d[A-Za-z]{0,3}\+?|l\+?|list|x|conninfo|timing|q|z|c)(?: [\w.*\" ]*)?"
_SQLITE_READS = (
    r"\.(?:tables|schema|indexes|indices|databases|headers?|mode|width|dbinfo|quit)(?: [\w%.' -]*)?"
)
_PRAGMAS = (
    r"(?i:pragma (?:(?:table_x?info|index_list|index_info|foreign_key_list)\([\w'\"]+\)|table_list|integrity_check"
    r"|quick_check|foreign_key_check|user_version|journal_mode|page_count|database_list))"
)
_TOKEN = r"""'[^'\\]*'|"[^"\\]*"|--[ \t][^\n'"]*|[A-Za-z_][\w$]*\s*\(?|[^\s]"""


def kind_of_sql(text: str) -> str:
    """`query`, a grave kind, or `run` for what can't be told."""
    kinds = set()
    lines = [line.strip() for line in text.splitlines()]
    text = "\n".join(
        line for line in lines if not re.fullmatch(f"{_PSQL_READS}|{_SQLITE_READS}|{_PRAGMAS};?", line)
    )
    statements: list[list[str]] = [[]]
    for token in re.findall(_TOKEN, text.removesuffix("\\G")):
        if token == ";":
            statements.append([])
        elif not token.startswith("--"):
            statements[-1].append(token.lower())
    for tokens in filter(None, statements):
        kinds.update(_kinds_of_statement(tokens))
    # Dialects differ on these, so a quote or a comment may end elsewhere than it seems to.
    if any(mark in text.removesuffix("\\G") for mark in ("\\", "/*", "#", "$", "`", UNKNOWN)) or re.search(
        r"--\S|--.*['\"]|\[[^\]]*['\"]", text
    ):
        kinds.add("run")
    return next((kind for kind in ("destroy", "access", "data", "secret", "run") if kind in kinds), "query")


def _kinds_of_statement(tokens: list[str]) -> list[str]:
    words = [token.rstrip("( \t\n") for token in tokens]
    calls = {token.rstrip("( \t\n") for token in tokens if token.endswith("(") and len(token) > 1}
    if words[0] == "show" and not calls:
        return ["query"] if _NOT_READS.isdisjoint(words) else ["run"]
    used = set(words) - (calls & {"replace"})
    kinds = [kind for kind, verbs in _GRAVE.items() if not verbs.isdisjoint(used)]
    if kinds == ["data"] and not {"user", "role"}.isdisjoint(words[1:2]):
        kinds = ["access"]
    if (
        words[0] not in _READS | _NEUTRAL
        or not _NOT_READS.isdisjoint(words)
        or not calls <= _FUNCTIONS
        or "'" in tokens
        or '"' in tokens
        or any(token[0] == '"' and after == "(" for token, after in pairwise(tokens))
    ):
        kinds.append("run")
    if any(
        word != "key"
        and (
            is_secret_name(word.strip('"')) or fits_any(word, "pg_shadow pg_authid *secrets *tokens api_keys")
        )
        for word in words
        if word[0] != "'"
    ):
        kinds.append("secret")
    return kinds


def client(command: Command, usage: Usage) -> None:
    """SQL comes with an option, or on standard input."""
    _judge(command, usage, usage.values("sql"))


def sqlite(command: Command, usage: Usage) -> None:
    """The first operand is the database, and the others are SQL."""
    for name in usage.operands[:1]:
        command.names("read", name)
    _judge(command, usage, [*usage.values("sql"), *usage.operands[1:]])


def operands(command: Command, usage: Usage) -> None:
    _judge(command, usage, usage.operands)


def _judge(command: Command, usage: Usage, texts: list[str]) -> None:
    texts = [*texts, *([command.stdin] if command.stdin else [])]
    for text in texts:
        kind = kind_of_sql(text)
        command.is_at_least(kind, "runs SQL that the policy can't follow" if kind == "run" else None)
    if command.inputs or (command.stdin == UNKNOWN and not usage.values("sql")):
        command.is_at_least("data", "runs SQL from a file, which may change or delete data")
    elif not texts and not usage.has("--list"):
        command.is_at_least("run", "opens a database session")
    places = [
        word
        for word in (*command.words[1:], *command.environment.values())
        if word not in texts and " " not in word
    ]
    if any(map(names_production, places)):
        command.is_at_least(
            "reveal" if command.kind.name == "query" else "deploy", "works on a production database"
        )


def mongo(command: Command, usage: Usage) -> None:
    code = " ".join([*usage.values("--eval"), command.stdin])
    calls = set(re.findall(r"(\w+)\s*\(", code))
    for kind, patterns in (
        ("destroy", "drop*"),
        ("data", "delete* remove update* insert* replace* bulkWrite findOneAnd* findAndModify"),
        ("access", "*User *Role* grant*"),
    ):
        if any(fits_any(call, patterns) for call in calls):
            command.is_at_least(kind)


def settings(command: Command, usage: Usage) -> None:
    """psql puts a variable's text into the SQL."""
    if not all(setting.startswith("ON_ERROR_STOP=") for setting in usage.values("-v")):
        command.is_at_least("run", "runs SQL that the policy can't follow")
