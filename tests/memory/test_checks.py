import pytest

from eca.memory.checks import hides_failure, only_prints


@pytest.mark.parametrize(
    "command",
    [
        "pytest; echo EXIT=$?",
        "(python3 -m unittest) || true",
        "bash -c 'pytest || true'",
        "sh -c 'pytest | tail'",
        "if pytest; then echo ok; else echo bad; fi",
        "python3 app.py || true",
        "pytest; exit 0",
        "pytest; rm -f x",
    ],
)
def test_a_command_that_drops_its_failure_is_recognised(command):
    assert hides_failure(command, pipefail=True)


@pytest.mark.parametrize(
    "command",
    [
        "pytest |& tail -5",
        "pytest || exit",
        "pytest; code=$?; rm x; exit $code",
        "pytest; [ $? -eq 0 ]",
        "(cd app && pytest) && echo ok",
        "python3 app.py > out; diff out want",
        "bash -c 'pytest -q'",
        "if pytest; then echo ok; else exit 1; fi",
        "python3 -c 'import a; assert a.b'",
    ],
)
def test_a_command_that_passes_its_failure_on_is_a_check(command):
    assert not hides_failure(command, pipefail=True) and not only_prints(command)


@pytest.mark.parametrize("command", ["bash -c 'echo 1 passed'", "echo 1 passed | tee /dev/null", "sleep 0; exit 0"])
def test_a_command_that_only_prints_is_recognised(command):
    assert only_prints(command)
