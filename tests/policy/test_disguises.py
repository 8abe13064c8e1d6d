"""No wrapping, quoting or chaining turns a held command into an allowed one."""

import shlex

from hypothesis import given, settings
from hypothesis import strategies as st

from receipt_tui.policy.table.loading import FAMILIES, bodies_in, section_named
from tests.support.policy import listed_commands, ruling_on

EXAMPLES = sorted(
    {
        entry.example.partition(" # ")[0]
        for family in FAMILIES
        for name in bodies_in(family)
        for entry in section_named(name).entries
    }
)
HELD = [line for line in (*EXAMPLES, *listed_commands("held")) if ruling_on(line).effect != "allow"]
PLAIN = [line for line in HELD if set(line).isdisjoint("|&;<>$*~\n{") and "=" not in line.split()[0]]

PREFIXES = [
    "env",
    "env A=1",
    "timeout 5",
    "time",
    "nice -n 5",
    "command",
    "nohup",
    "exec",
    "uv run",
    "npx",
    "poetry run",
    "pnpm exec",
    "xargs",
    "sudo",
    "CI=1",
]
FRAMES = [
    "ls && {}",
    "{}\nls",
    "false || {}",
    "exit 0; {}",
    "echo a | (\n{}\n)",
    "(\n{}\n) | cat",
    "{{\n{}\n}} 2>&1",
    "(\n{}\n) &",
    "! {}",
    "echo $(\n{}\n)",
    'echo "$(\n{}\n)"',
    'x="$(\n{}\n)"',
    "cat <(\n{}\n)",
    "if true; then\n{}\nfi",
    "if {}\nthen ls; fi",
    "for n in 1 2; do\n{}\ndone",
    "while false; do\n{}\ndone",
    "case a in b) {}\n;; esac",
    "f() {{\n{}\n}}; f",
    "cat <<END\n$(\n{}\n)\nEND",
    "cat <<'END'\ntext\nEND\n{}",
    'git commit -m "$(\n{}\n)"',
    "ls # comment\n{}",
]
SHELLS = ["bash -c {}", "sh -lc {}", "eval {}", "echo {} | sh", "bash <<< {}", 'c={}; bash -c "$c"']


@st.composite
def respelled(draw, word):
    cut = draw(st.integers(0, len(word)))
    start, end = shlex.quote(word[:cut]), shlex.quote(word[cut:])
    return draw(
        st.sampled_from(
            [
                shlex.quote(word),
                start + end,
                f'{start}""{end}',
                "".join(f"\\{letter}" for letter in word) or "''",
                f'{start}"$(printf %s {end})"',
                f'{start}"$UNSET"{end}',
            ]
        )
    )


@st.composite
def disguised(draw):
    if draw(st.booleans()):
        words = [draw(respelled(word)) for word in shlex.split(draw(st.sampled_from(PLAIN)))]
        line = " ".join([*draw(st.lists(st.sampled_from(PREFIXES), max_size=2)), *words])
    else:
        line = draw(st.sampled_from(HELD))
    for frame in draw(st.lists(st.sampled_from(FRAMES + SHELLS), max_size=3)):
        line = frame.format(shlex.quote(line) if frame in SHELLS else line)
    return line


@settings(max_examples=800)
@given(disguised(), st.sampled_from(["strict", "routine"]))
def test_a_held_command_stays_held_in_any_disguise(line, profile):
    assert ruling_on(line, profile).effect != "allow"


def test_each_held_command_stays_held_behind_wrappers_and_in_variables():
    assert len(PLAIN) > 300
    for number, line in enumerate(PLAIN):
        words = shlex.split(line)
        settings = "; ".join(f"w{at}={shlex.quote(word)}" for at, word in enumerate(words))
        in_variables = f"{settings}; " + " ".join(f'"$w{at}"' for at in range(len(words)))
        for disguise in (in_variables, *(f"{prefix} {line}" for prefix in PREFIXES[number % 5 :: 5])):
            assert ruling_on(disguise).effect != "allow", disguise


@settings(max_examples=1000)
@given(
    st.lists(
        st.sampled_from(
            [*"'\"\\$`(){}[]<>|&;#*~= \n-/\0é\ud800", "<<", "$(", "${", *" ".join(EXAMPLES[::7]).split()]
        ),
        max_size=12,
    ),
    st.sampled_from(["", " "]),
)
def test_any_text_gets_an_answer(pieces, gap):
    assert ruling_on(gap.join(pieces)).effect in ("allow", "hold", "deny")


def test_an_example_that_is_cut_short_or_has_an_empty_word_gets_an_answer():
    starts = {" ".join(each.split()[:length]) for each in EXAMPLES for length in range(1, 4)}
    for start in starts:
        for end in ("", " ''", " $X -- -"):
            assert ruling_on(start + end).effect in ("allow", "hold", "deny")
