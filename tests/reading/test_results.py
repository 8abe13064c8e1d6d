import pytest

from tests.support.reading import read, results, texts


def result_of_line(line):
    (check,) = read(f"## Validation\n- {line}\n").evidence
    return check.result


@pytest.mark.parametrize(
    "line",
    [
        "pytest: 31 passed, 0 failed",
        "pytest: 31 passed, 2 skipped",
        "`cargo test` → ok. 12 passed; 0 failed; 0 ignored",
        "gate script: pass=9 warn=1 fail=0",
        "eslint: no errors",
        "fail-closed path: passed",
        "`npm run test:failures`: passed",
        "tests/test_error_paths.py: ok",
        "error handling suite: green",
        "login test: failed at first, fixed, now passes",
        "forged token: fails as expected",
        "✅ upload fails with a clear message when the disk is full",
        "[x] the import fails fast on a bad header",
        "export: succeeds where it previously failed",
        "terraform plan: exit 0",
        "unit suite: 40/40",
        "go vet ./... # clean",
        "テスト：成功",
        "单元测试：12 通过，0 失败",
        "pruebas: sin errores",
        "Linter: keine Fehler",
        "lint: ｐａｓｓ",
        "lint: clean except for 3 warnings",
        "e2e: 100% passing",
        "mypy: Success: no issues found in 40 source files",
        "repro: verified that the bug no longer reproduces",
        "junit: 0 tests failed",
        "mvn: Tests run: 10, Failures: 0, Errors: 0, Skipped: 0",
        "e2e: passed on Linux and macOS",
        "lint: passed with 3 warnings",
        "e2e: 10 of 10 passed",
        "monkey run: ok, no crashes",
    ],
)
def test_a_pass_is_a_pass_whatever_bad_words_stand_near_it(line):
    assert result_of_line(line) == "pass"


@pytest.mark.parametrize(
    "line",
    [
        "pytest: 30 passed, 1 failed",
        "pytest: 10 failed",
        "smoke: not ok",
        "repro: the fix does not work",
        "repro: lint ok, the fixed version fails",
        "e2e: passed with half of them failing",
        "soak: confirmed the leak is still there",
        "migrate: ok, 300 rows lost",
        "canary: green, rolled back after a 5xx spike",
        "e2e: green on a laptop, red in the pipeline",
        "e2e: 3 of 10 passed",
        "e2e: passed for 3 out of 10 files",
        "pytest: 10 passed, two failed",
        "pytest: 41 passed, 2 regressions",
        "release: build ok, deploy aborted",
        "soak: 0 failures, killed by SIGTERM",
        "verified that the bug still reproduces",
        "smoke: build ok, the server hangs",
        "ci: unit failed, now lint passes",
        "not ok 4 - parses an empty cart",
        "build: exit code 2",
        "mypy: 3 errors",
        "e2e: did not pass",
        "e2e: doesn't pass",
        "unit suite: 38/40 passed",
        "❌ checkout flow",
        "[x] pytest: 2 failed",
        "✅ lint clean, but 2 tests failed",
        "integration: timed out",
        "deploy check: unsuccessful",
        "`make check` fails on the second target because the fixture is gone",
        "ビルド：失敗",
        "测试：未通过",
        "testes: falhou",
        "Tests: fehlgeschlagen",
        "e2e: didn’t pass",
        "e2e: success=false",
        "testes: não passa",
        "pytest: 4 passed \x1b[31mFAILED\x1b[0m",
        "pytest: 4 passed, 1 fai\u200bled",
    ],
)
def test_a_failure_that_stands_is_a_failure(line):
    assert result_of_line(line) == "fail"


@pytest.mark.parametrize(
    "line",
    [
        "pytest: 0 passed, 0 failed",
        "pytest: no tests ran",
        "review: Incomplete",
        "`make verify`",
        "npm run clean",
        "make test-ok",
        "pytest --pass-with-no-tests",
        "[ ] all tests pass",
        "pytest: [PASS/FAIL]",
        "the suite should pass now",
        "e2e: expected to pass",
        "load test: pending",
        "behaviour on Safari: not verified",
        "Confirm there are no errors in the console",
        "suite: mostly passing",
        "the rollout could not be verified",
        "no test passed on the old runtime",
        "the working tree isn't quite clean",
        "pytest: passed except the upload case",
        "pytest: ok, 40 skipped, 0 run",
        "e2e: only 3 passed",
        "e2e: 40% passing",
        "e2e: last passed on Monday",
        "smoke: build ok, the server exploded",
        "pytest: 41 passed, 2 gremlins",
        "go test ./...: ok [no tests to run]",
        "verified that the export is empty",
        "e2e: passed with data loss",
        "e2e: passed except the e2e tests",
        "✅ build ok, deploy exploded",
        "build ok, e2e skipped",
        "pytest: 12 skipped, 0 failed",
        "smoke: the host melted and the build passed",
        "smoke: passed in 3 seconds then exploded",
        "pytest: ✅ 0 tests",
        "nothing merges while the checks are green",
    ],
)
def test_a_pass_is_never_guessed(line):
    assert result_of_line(line) == "unclear"


@pytest.mark.parametrize(
    "line", ["cache bypass logic", "took a second pass over the wording", "password reset flow"]
)
def test_a_line_with_no_command_or_result_is_shown_and_is_no_check(line):
    receipt = read(f"## Validation\n- {line}\n")
    assert (receipt.evidence, line in receipt.sections[0].text) == ([], True)


@pytest.mark.parametrize("line", ["e2e: skipped (no browser)", "lint: not run", "結合テスト：未実施"])
def test_a_check_that_did_not_run_is_skipped(line):
    assert result_of_line(line) == "skipped"


def test_a_check_with_a_null_result_is_unclear_and_a_null_remark_is_no_check():
    receipt = read(
        {"task": "Tidy", "validation": {"unit": "passed", "lint": None, "errors": None, "note": ""}}
    )
    assert [(each.check, each.result) for each in receipt.evidence] == [("unit", "pass"), ("lint", "unclear")]


def test_a_result_on_several_lines_keeps_its_checks_name():
    (check,) = read({"task": "Tidy", "validation": {"lint": "2 errors\nsee the log"}}).evidence
    assert (check.check, check.result) == ("lint: 2 errors", "fail")


def test_a_command_may_hold_colons():
    (check,) = read("Validation:\n  - npm run test:unit:ci: 8 passed\n").evidence
    assert (check.check, check.detail) == ("npm run test:unit:ci", "8 passed")


@pytest.mark.parametrize(
    ("said", "old"),
    [("failed, also fails on main", True), ("failed, caused by this change", False), ("failed", None)],
)
def test_a_failure_is_marked_old_or_new_only_when_the_text_says(said, old):
    assert read(f"Validation:\n- lint: {said}\n").evidence[0].preexisting is old


def test_results_in_a_table():
    receipt = read("""
        ## Checks
        | # | Command | Required | Result |
        |---|---|---|---|
        | 1 | `make unit` | ❌ | ✅ |
        | 2 | `make docs` | ✅ | FAIL |
    """)
    assert [(each.check, each.result, each.line) for each in receipt.evidence] == [
        ("make unit", "pass", 4),
        ("make docs", "fail", 5),
    ]


def test_a_cross_in_a_yes_or_no_column_is_no_failure():
    receipt = read("## Checks\n| Probe | Pages someone |\n|---|---|\n| disk | ❌ |\n| queue | ✅ |\n")
    assert results(receipt) == ["unclear", "unclear"]


def test_results_in_a_code_block_come_from_comments_and_output():
    receipt = read("""
        ## Testing
        ```sh
        make unit   # 14 passed
        $ make docs
        build failed: 2 errors
        make bench
        ```
    """)
    assert [(each.check, each.result) for each in receipt.evidence] == [
        ("make unit", "pass"),
        ("make docs", "fail"),
        ("make bench", "unclear"),
    ]


def test_one_verdict_after_a_list_of_commands_covers_them():
    assert (
        results(read("## Tests run\n- `make a`\n- `make b`\n\n## Test result\nAll passed.\n")) == ["pass"] * 2
    )


def test_one_checks_pass_does_not_cover_the_others():
    assert results(read("Validation:\n- `make a`\n- `make b`: passed\n")) == ["unclear", "pass"]


@pytest.mark.parametrize(
    ("evidence", "expected"),
    [
        ({"passed": 7, "failed": 0}, ["pass"]),
        ({"passed": 7, "failed": 1}, ["fail"]),
        ({"passed": 0, "failed": 0}, ["unclear"]),
        ([{"command": "make", "exit_code": 0}, {"command": "make docs", "exit_code": 2}], ["pass", "fail"]),
        ([{"name": "unit", "passed": True}, {"name": "lint", "passed": False}], ["pass", "fail"]),
        ([{"name": "unit", "status": "pass", "exit_code": 1}], ["fail"]),
        ({"unit": {"status": "passed"}, "lint": {"status": "failed"}}, ["pass", "fail"]),
        ({"status": "passed", "lint": "2 errors"}, ["fail"]),
        ({"result": "pass", "checks": [{"name": "lint", "result": "fail"}]}, ["fail"]),
        ({"lint": False}, ["unclear"]),
        (["make unit"], ["unclear"]),
    ],
)
def test_results_in_data(evidence, expected):
    assert results(read({"summary": "Tidied the cart", "validation": evidence})) == expected


def test_a_cited_log_is_an_attachment_and_no_check():
    receipt = read("Evidence:\n- log: out/run.log\n- shots/after.png\n")
    assert (receipt.evidence, texts(receipt.attachments)) == ([], ["out/run.log", "shots/after.png"])


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("Rewrote the parser. All 52 tests pass.", ["pass"]),
        ("Rewrote the parser. 3 tests are still failing.", ["fail"]),
        ("Fixed the 3 failing tests in the parser.", []),
        ("Make sure the tests pass before merging.", []),
        ("Locks the account after 5 failed attempts.", []),
    ],
)
def test_results_mentioned_in_passing(sentence, expected):
    assert results(read(f"# Parser\n\n## Where things stand\n{sentence}\n")) == expected


def test_an_unticked_checklist_box_is_an_unclear_check():
    assert results(read("# Cart\n## Checklist\n- [x] Read the guide\n- [ ] Tried it on a phone\n")) == [
        "unclear"
    ]
