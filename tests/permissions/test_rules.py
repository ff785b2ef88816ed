import pytest

from eca.permissions.shell import check_rule


@pytest.mark.parametrize(
    ("rule", "script", "allowed"),
    [
        ("npm test", "npm test -- --watch=false", True),
        ("npm test", "cd src && 'npm' test 2>&1 | tail -5", True),
        ("pytest", "CI=1 timeout 60 pytest $TARGET", True),
        ("PYTHONPATH=. pytest", "PYTHONPATH=. pytest -q", True),
        ("git commit", "git commit -m \"$(cat <<'EOF'\nIt's done (at last)\nEOF\n)\"", True),
        ("npm test", "npm testing", False),
        ("npm test", "npm $X test", False),
        ("npm test", "npm", False),
        ("pytest", "./pytest", False),
        ("pytest", "LD_PRELOAD=x.so pytest", False),
        ("pytest", "pytest > log", False),
        ("pytest", "pytest < .env", False),
        ("pytest", "pytest $(touch m)", False),
        ("pytest", "cd .. && pytest", False),
        ("", "touch m", False),
    ],
)
def test_a_rule_covers_one_command_that_begins_with_its_words(verdict, rule, script, allowed):
    judgement = verdict(script, allow=[rule])
    assert (judgement.allowed, judgement.reads_only) == (allowed, False)


@pytest.mark.parametrize(
    "script",
    [
        "git push origin",
        "ls && A=1 git 'push'",
        "/usr/bin/git push",
        "git -C src push",
        "env -S 'git push'",
        "env -u A B=1 nohup nice -n 5 git push",
        "time timeout 5 command git push",
        "ls | xargs -I {} git push {}",
        "bash -c \"eval 'git push'\"",
        "find . -exec git push ';'",
        "echo $(git push)",
    ],
)
def test_a_deny_rule_sees_through_wrappers_and_beats_everything(verdict, script):
    assert "`git push`" in verdict(script, allow=["git"], deny=["git push"], guard="off").forbidden


def test_a_deny_rule_refuses_a_read_but_not_a_mention(verdict):
    assert verdict("cat a.py", deny=["cat"]).forbidden
    assert not verdict("echo git push; git pull", deny=["git push"]).forbidden


@pytest.mark.parametrize(
    ("script", "rules"),
    [
        ("pytest -q tests | tail", ["pytest"]),
        ("npm test", ["npm test"]),
        ("npm run build", ["npm run build"]),
        ("git add . && git commit -m x && git add a.py", ["git add", "git commit"]),
        ("python -m pytest -x", ["python -m pytest"]),
        ("python3 -m pip install x", ["python3 -m pip install"]),
        ("uv run pytest", ["uv run pytest"]),
        ("timeout 60 cargo build --release", ["cargo build"]),
        ("python check.py 1", ["python check.py"]),
        ("bin/test a.py", ["bin/test"]),
        ("gh pr view 1", ["gh pr view"]),
        ("gh pr -R a/b view 1", ["gh pr -R a/b view"]),
        ("gh api repos/a/b", ["gh api repos/a/b"]),
        ("aws --profile dev s3 ls s3://logs", ["aws --profile dev s3 ls"]),
        ("git stash list; git remote -v", ["git stash list", "git remote -v"]),
        ("docker compose up", ["docker compose up"]),
        ("make test", ["make test"]),
        ("python manage.py migrate", ["python manage.py migrate"]),
        ("PYTHONPATH='a b' pytest", ["PYTHONPATH='a b' pytest"]),
    ],
)
def test_the_suggested_rules_allow_the_script_next_time(verdict, script, rules):
    assert verdict(script).rules == rules
    assert verdict(script, allow=rules).allowed
    assert verdict(script, allow=rules).rules == []


@pytest.mark.parametrize(
    "script",
    [
        *("python", "python -c pass", "uv run python", "bash -c ls", "env make", "ls | xargs make", "$CC a.c"),
        *("rm a.py", "/bin/rm a.py", "cat .env", "sed -i p a.py", "git -C src add", "make > log", "make && rm a.py"),
        *("git stash", "git blame .env", "uv tool run python", "docker compose exec web bash", "gh $WHAT view"),
    ],
)
def test_no_rule_is_suggested_that_would_allow_too_much_or_too_little(verdict, script):
    assert verdict(script).rules == []


@pytest.mark.parametrize(
    ("shown", "other"),
    [
        ("gh pr view 1", "gh pr merge 1"),
        ("gh repo deploy-key --help", "gh repo deploy-key delete 1"),
        ("gcloud compute instances list", "gcloud compute instances delete a"),
        ("kubectl config view", "kubectl config delete-context a"),
        ("git worktree list", "git worktree remove a"),
        ("npx prisma migrate status", "npx prisma migrate reset"),
        ("python -m alembic history", "python -m alembic downgrade base"),
        ("unheard-of --version", "unheard-of publish"),
    ],
)
def test_a_suggested_rule_covers_no_other_subcommand(verdict, shown, other):
    rules = verdict(shown).rules
    assert verdict(shown, allow=rules).allowed and not verdict(other, allow=rules).allowed


@pytest.mark.parametrize("rule", ["", "  ", "ls && make", "ls > m", "echo 'open", "$(ls)", "ls $X", "# ls", "ls &"])
def test_a_rule_that_is_not_plain_words_is_refused(rule):
    with pytest.raises(ValueError, match="git status"):
        check_rule(rule)


@pytest.mark.parametrize("rule", ["git status", "A=1 make", "./run 'a b'", "export"])
def test_a_rule_of_plain_words_is_accepted(rule):
    check_rule(rule)
