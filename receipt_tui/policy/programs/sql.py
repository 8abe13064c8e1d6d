"""What a database client is told to do. A statement is a read only if every part of it is known to be one."""

import re
from collections.abc import Iterator
from itertools import pairwise

from receipt_tui.policy.command import Command
from receipt_tui.policy.kinds import gravest
from receipt_tui.policy.shell.marks import UNKNOWN
from receipt_tui.policy.table.lookup import Usage
from receipt_tui.policy.variables import LOCAL_HOSTS, host_of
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
_TOKEN = r"""'[^'\\]*'|"[^"\\]*"|--[ \t][^\n'"]*|[A-Za-z_][\w$]*(?:\s*\()?|[^\s]"""
# Dialects differ on these, so a quote or a comment may end elsewhere than it seems to.
_UNSURE = r"""[\\#$`\0]|/\*|--\S|--.*['"]|\[[^\]]{0,200}['"]"""
_SECRET_COLUMNS = "*password* *secret* token *_token *_tokens api_key* pg_shadow pg_authid"
_COUNTED_TOKENS = "input_* output_* total_* prompt_* completion_* max_*"


def kind_of_sql(text: str) -> str:
    """`query`, a grave kind, or `run` for what can't be told."""
    client_reads = f"{_PSQL_READS}|{_SQLITE_READS}|{_PRAGMAS};?"
    lines = (line.strip() for line in text.splitlines())
    text = "\n".join(line for line in lines if not re.fullmatch(client_reads, line)).removesuffix("\\G")
    statements: list[list[str]] = [[]]
    for token in re.findall(_TOKEN, text):
        if token == ";":
            statements.append([])
        elif not token.startswith("--"):
            statements[-1].append(token.lower())
    kinds = [kind for tokens in statements if tokens for kind in _kinds_of_statement(tokens)]
    return gravest(["run" if re.search(_UNSURE, text) else "query", *kinds])


def _kinds_of_statement(tokens: list[str]) -> Iterator[str]:
    words = [token.rstrip("( \t\n") or token for token in tokens]
    calls = {word for word, token in zip(words, tokens, strict=True) if word != token}
    verbs = set() if words[0] == "show" else set(words) - (calls & {"replace"})
    for kind in (kind for kind, grave in _GRAVE.items() if grave & verbs):
        yield "access" if words[1:2] in (["user"], ["role"]) else kind
    # A quoted name can call any function, and DuckDB opens a file or an address that is given as a table.
    is_indirect = any(
        (token[0] == '"' and after == "(")
        or (token in ("from", "join") and after[0] in "'\"" and "." in after)
        for token, after in pairwise(tokens)
    )
    is_read = words[0] in _READS | _NEUTRAL and _NOT_READS.isdisjoint(words) and calls <= _FUNCTIONS
    if is_indirect or not is_read or not {"'", '"'}.isdisjoint(tokens):
        yield "run"
    names = (word.strip('"') for word in words if word[0] != "'")
    if any(fits_any(name, _SECRET_COLUMNS) and not fits_any(name, _COUNTED_TOKENS) for name in names):
        yield "reveal"


def client(command: Command, usage: Usage) -> None:
    """SQL comes with an option, or on standard input."""
    _judge(command, usage, usage.values("sql"))


def sqlite(command: Command, usage: Usage) -> None:
    """The first operand is the database, and the others are SQL."""
    for name in usage.operands[:1]:
        command.note_file("read", name)
    _judge(command, usage, [*usage.values("sql"), *usage.operands[1:]])


def operands(command: Command, usage: Usage) -> None:
    """Every operand is SQL."""
    _judge(command, usage, usage.operands)


def _judge(command: Command, usage: Usage, texts: list[str]) -> None:
    texts = [*texts, *([command.stdin] if command.stdin else [])]
    for text in texts:
        kind = kind_of_sql(text)
        command.raise_to(kind, "runs SQL that the policy can't follow" if kind == "run" else None)
    if command.inputs or (command.stdin == UNKNOWN and not usage.values("sql")):
        command.raise_to("data", "runs SQL from a file, which may change or delete data")
    elif not texts and not usage.has("--list"):
        command.raise_to("run", "opens a database session")
    settings = [word for word in (*command.words[1:], *command.environment.values()) if word not in texts]
    if any(names_production(word) for word in settings if " " not in word):
        command.raise_to(
            "reveal" if command.kind.name == "query" else "deploy", "works on a production database"
        )
    hosts = [*usage.values("-h"), *(word for word in settings if "://" in word or "host=" in word)]
    if not command.sends and any(host_of(host) not in LOCAL_HOSTS for host in hosts):
        command.sends = command.sends_little = True


def mongo(command: Command, usage: Usage) -> None:
    code = " ".join([*usage.values("--eval"), command.stdin])
    calls = set(re.findall(r"(\w+)\s*\(", code))
    for kind, patterns in (
        ("destroy", "drop*"),
        ("data", "delete* remove update* insert* replace* bulkWrite findOneAnd* findAndModify"),
        ("access", "*User *Role* grant*"),
    ):
        if any(fits_any(call, patterns) for call in calls):
            command.raise_to(kind)


def settings(command: Command, usage: Usage) -> None:
    """psql puts a variable's text into the SQL."""
    if not all(setting.startswith("ON_ERROR_STOP=") for setting in usage.values("-v")):
        command.raise_to("run", "runs SQL that the policy can't follow")
