import pytest

from receipt_tui.gate.turns.check_runs import printed_result

ENDINGS = {
    "pass": [
        "tests/test_errors.py::test_failed_login PASSED\n===== 41 passed, 2 skipped, 1 xfailed in 0.52s =====",
        "Ran 2 tests in 0.001s\n\nOK (skipped=1)",
        "Test Suites: 3 passed, 3 total\nTests:       12 passed, 12 total",
        "\x1b[2m      Tests \x1b[22m \x1b[32m7 passed\x1b[39m (7)",
        "  14 passing (31ms)",
        "# tests 3\n# pass 3\n# fail 0",
        " 52 pass\n 0 fail\nRan 52 tests across 4 files.",
        "?   \tshop/cmd\t[no test files]\nok  \tshop/cart\t0.004s",
        "ok  \tshop/cart\t0.004s\tcoverage: 81.0% of statements",
        "test result: ok. 9 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out",
        "[INFO] Tests run: 5, Failures: 0, Errors: 0, Skipped: 0\n[INFO] BUILD SUCCESS",
        "12 examples, 0 failures",
        "Success: no issues found in 9 source files",
        "All checks passed!",
        "Traceback (most recent call last):\nValueError: expected by the test\n3 passed in 0.1s",
        "error: the server said 500, retrying\n3 passed in 0.1s",
    ],
    "fail": [
        "FAILED tests/test_cart.py::test_total - assert 1 == 2\n1 failed, 40 passed in 0.52s",
        "40 passed, 1 error in 0.52s",
        "sh: 1: convert: not found\n1 failed in 0.1s",
        "Ran 2 tests in 0.001s\n\nFAILED (failures=1)",
        "Tests:       1 failed, 11 passed, 12 total",
        "  14 passing (31ms)\n  1 failing",
        "# pass 2\n# fail 1",
        " 51 pass\n 1 fail",
        "FAIL\tshop/tax\t0.003s\nok  \tshop/cart\t0.004s",
        "test result: ok. 9 passed; 0 failed\nerror: could not compile `shop`",
        "[ERROR] Tests run: 5, Failures: 1, Errors: 0, Skipped: 0",
        "12 examples, 1 failure",
        "Found 2 errors in 1 file (checked 9 source files)",
        "src/cart.ts(3,7): error TS2322: Type 'string' is not assignable to type 'number'.",
        "3 passed in 0.1s\nmake: *** [Makefile:4: test] Error 1",
    ],
    "unclear": [
        "no tests ran in 0.01s",
        "/usr/bin/python3: No module named pytest",
        'npm error Missing script: "test"',
        "make: *** No rule to make target 'test'.  Stop.",
        "Ran 0 tests in 0.000s\n\nOK",
        "ok  \tshop/cart\t0.002s [no tests to run]",
    ],
    None: ["", "tests/test_cart.py ....", "Found 3 errors (3 fixed, 0 remaining)."],
}


@pytest.mark.parametrize(
    ("result", "output"), [(result, each) for result in ENDINGS for each in ENDINGS[result]]
)
def test_the_end_of_a_checks_output_tells_its_result(result, output):
    assert printed_result(output)[0] == result
