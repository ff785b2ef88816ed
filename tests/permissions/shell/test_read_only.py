import pytest


def each(text, *more):
    return pytest.mark.parametrize("script", [*text.strip().splitlines(), *more])


@each(
    r"""
ls -la
cat a.py | grep -n x 2>&1 | head -5
nl -ba a.py | sed -n '1,20p'
find . -name '*.py' -not -path './src/*' 2>/dev/null
find src \( -name a -o -name b \) -type f
grep -rn "a\|b$" . --include=*.py -A 5
grep -e -x /dev/null a.py
grep /etc/passwd a.py
rg -n 'def x' -g '*.py' src; rg --files src
sed -n '/start/,/end/{s/a[0-9]/b/g;p}' a.py
awk -F: 'NR>=10 && NR<=20 {print $1}' a.py
sort -u a.py | uniq -c | cut -d: -f1 | tr a b | wc -l
diff -u <(sort a.py) <(sort b.py)
cat @WORK/a.py shortcut/d.py src/../b.py
wc -l *.py src/*.py src/*/*.py {a,b}.py
cd src && cat ../a.py
cd src; cat ../a.py
(cd src && ls); ls src
[ -f a.py ] && echo yes || echo "no: $?"
if test -d src; then ls src; else pwd; fi
echo "$(cat a.py)" "`ls`" >/dev/null
printf '%s\n' a >&2
LC_ALL=C timeout 5 sort < a.py
git status --short && git --no-pager diff HEAD~1 -- src && git log --oneline -5 && git show HEAD:a.py
echo '$(touch m)' \> m # ; touch m
""",
    "",
    "ls \\\n  -la\npwd",
    "cat <<'EOF' | wc -l\n$(touch m) `touch m`\nEOF\nls",
)
def test_reading_inside_the_workspace_is_proved(verdict, script):
    judgement = verdict(script)
    assert (judgement.reason, judgement.reads_only, judgement.allowed, judgement.forbidden) == ("", True, True, "")


@each(
    """
ls && touch m
ls; touch m
ls | touch m
ls & touch m
ls || (touch m)
{ ls; } > m
cd src && touch m
ls > m
ls >> m 2>&1
ls &> m
ls >& m
> m
ls 1<a.py >/dev/stdout
echo $(touch m)
echo "`touch m`"
cat <(touch m)
ls > >(touch m)
cat <<< "$(touch m)"
x=$(touch m)
if ls; then touch m; fi
ls() { touch m; }; ls
""",
    "ls\ntouch m",
    "cat > m <<EOF\nx\nEOF",
    "cat <<EOF > m\nx\nEOF",
    "cat <<EOF && touch m\nx\nEOF",
    "cat <<EOF\n$(touch m)\nEOF",
)
def test_every_part_is_judged(verdict, script):
    judgement = verdict(script, allow=["ls"])
    assert judgement.reason and not judgement.reads_only and not judgement.allowed


@each(
    r"""
ls \ #a; touch m
{ ls; }#; touch m; }
echo "`ls` `touch m`" `ls` `touch m`
find . -{print,delete}
find . $'-\x64elete'
find . 2>/dev/null -delete
echo 'a[$(touch m)]'; echo $((_))
echo "${x:-`touch m`}" "${x@P}"
[[ 'a[$(touch m)]' -eq 1 ]]
((x))
echo {PATH}>/dev/null; ls
for PATH in .; do ls; done
echo 'open
""",
    "ls | cat | cat\ntouch m 2>/dev/null",
    "ls\n\\touch m",
    "find . -del\\\nete",
    'echo "$\\\n(touch m)"',
    "echo a\\\n#; touch m",
    "echo a\r#; touch m",
    "cat <<EOF\n`touch m`\nEOF",
    "cat <<EOF\n  $(touch m)\nEOF",
    "cat <<EOF\nE\\\nOF\ntouch m\nEOF",
    "cat <<E'O'F\nEOF\ntouch m\nE'O'F",
    "cat <<EOF\n EOF\necho '\nEOF\ntouch m\n'",
    "ls\0",
)
def test_bash_is_believed_where_the_grammar_differs(verdict, script):
    assert not verdict(script, allow=["ls", "echo"]).allowed


@each(r"""
find . -exec touch m ';'
find . -fprint m
sed -i s/a/b/ a.py
sed -n p a.py --in-pl
sed -n 'w m' a.py
sed 's/a/b/w m' a.py
sed 's/a/b/e' a.py
sed -e p -e '1r /etc/passwd' a.py
sed 's/[/]/p;/w m/' a.py
sed -f b.py a.py
awk '{print > "m"}' a.py
awk 'BEGIN {system("touch m")}'
awk 'BEGIN {"touch m" | getline}'
sort -o m a.py
sort -uom a.py
sort --compress-program=sh a.py
uniq a.py m
uniq a.py -c
rg --pre sh x
file -C
date 0101
printf -v PATH .
printf %n PATH
test -v 'a[$(touch m)]'
git -c core.pager=sh log
git diff --output=m
git diff --ext-diff
git grep -Osh x
git branch new
git stash
PATH=. ls
PATH=.; ls
LD_PRELOAD=./x.so cat a.py
GIT_EXTERNAL_DIFF=sh git diff
./ls
ls | xargs cat
cat "$(echo a.py)"
""")
def test_options_and_variables_that_can_write_or_run_are_not_proved(verdict, script):
    assert not verdict(script).reads_only


@each("""
cat /etc/passwd
cat ../outside/secret
cat door/secret
cat door/../work/../outside/secret
cat d*/s*
cat ~/.bashrc
cat < /etc/passwd
cat {a.py,/etc/passwd}
cat /proc/self/cwd/a.py
head a.py -n /etc/passwd
ls ..
ls .*
echo /etc/*
echo $(echo '/etc/*')
grep -e x /etc/passwd
grep -R x .
rg --files /etc
find / -name x
find -L . -name x
diff src keys
cd .. && ls
cd door && ls
cd && ls
cd missing; cat ../outside/secret
cd src | cat ../outside/secret
ls | cd src && cat ../outside/secret
cd src & cat ../outside/secret
(cd src) && cat ../outside/secret
! cd missing && cat ../outside/secret
ls || cd src && cat ../outside/secret
cd src < missing; cat ../outside/secret
cd shortcut && cd .. && cat ../outside/secret
time cd .. && ls
cat .env
cat .e''nv
cat .e*
cat alias.txt
cat keys/*
cd src && cat ../.env
grep -r x --include=.env .
git show HEAD:.env
env
printenv
echo $SECRET
""")
def test_reading_what_is_outside_or_private_is_not_proved(verdict, script):
    assert not verdict(script).reads_only


def test_a_glob_that_matches_an_option_or_a_script_is_not_proved(verdict, workspace):
    (workspace / "src" / "-om.py").touch()
    (workspace / "1p").touch()
    assert verdict("sort src/*.py").reads_only
    assert not verdict("cd src && sort *.py").reads_only
    assert not verdict("sed -n 1* a.py").reads_only


def test_git_is_not_proved_in_a_folder_laid_out_as_a_repository(verdict, workspace):
    (workspace / "src" / "HEAD").touch()
    assert verdict("git log").reads_only
    assert not verdict("cd src/deep && git log").reads_only


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("ls && touch m && mkdir n", "`touch m` is not known to be read-only."),
        ("ls > m", "`ls > m` writes to `m`."),
        ("cat .env", "`cat .env` reads `.env`, which is private."),
        ("ls /etc", "`ls /etc` looks outside the workspace."),
        ("ls )", "The command could not be parsed."),
    ],
)
def test_the_reason_names_the_first_part_that_is_not_proved(verdict, script, reason):
    assert verdict(script).reason == reason
