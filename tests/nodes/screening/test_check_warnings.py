import pytest

from eca.nodes.screening import check_warnings


@pytest.mark.parametrize(
    "output",
    [
        "===== 12 passed, 1 skipped in 0.3s =====",
        "\x1b[32m3 passed\x1b[0m",
        "....s.   [100%]",
        "Ran 1 test in 0.000s\n\nOK",
        "Ran 12 tests in 0.1s\n\nOK (skipped=1)",
        "ok  \texample.com/pkg\t0.004s",
        "test result: ok. 4 passed; 0 failed",
        "Tests:       5 passed, 5 total",
        "  7 passing (12ms)",
        "# pass 2",
        "Tests run: 3, Failures: 0",
        "9 examples, 0 failures",
        "100% tests passed, 0 tests failed out of 6",
    ],
)
def test_a_run_of_tests_is_recognised(output):
    assert check_warnings.tests_ran(output)


@pytest.mark.parametrize(
    "output",
    [
        "",
        "no tests ran in 0.01s",
        "sss   [100%]\n3 skipped in 0.01s",
        "Ran 0 tests in 0.000s\n\nOK",
        "Ran 2 tests in 0.000s\n\nOK (skipped=2)",
        "ok  \texample.com/pkg\t0.002s [no tests to run]",
        "?   \texample.com/pkg\t[no test files]",
        "test result: ok. 0 passed; 0 failed; 10 filtered out",
        "  0 passing (1ms)",
    ],
)
def test_a_run_of_no_tests_is_recognised(output):
    assert not check_warnings.tests_ran(output)
