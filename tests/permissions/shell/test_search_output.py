import random

import pytest

from tests.support.world import needs

PACKAGES = ".venv/lib/python3.11/site-packages"


@pytest.fixture
def reason(world, permissions):
    secrets = [".env", "build/deploy.pem", "node_modules/a.key", "vault/plan.py", "src/odd\nname.key"]
    world.write(dict.fromkeys(secrets, "token=hush\n") | {".gitignore": ".env\nbuild\n", ".ecaignore": "vault"})
    world.write({"src/a.py": "def a(token): ...\n", f"{PACKAGES}/tornado/test.key": "def token", "docs/a": "token"})
    world.sh("git init -q; ln -s build door")
    return lambda script: permissions().for_command(script).reason


@needs("rg")
def test_a_search_that_would_print_nothing_private_needs_no_approval(reason):
    scripts = """grep -rn 'def ' .; grep -ri DEF; grep -r token docs .venv; grep -r token --include=a.py; rg -uu def
        rg token docs; rg token -g '!*.key' -g '!vault'; grep -r token missing; grep -rw tok .; grep -rF 't.ken' .
        grep -r hush . --exclude .env --exclude=*.pem --exclude=*.key --exclude-dir=vault"""
    assert {script: reason(script) for script in scripts.replace("\n", ";").split(";") if reason(script)} == {}


@needs("rg")
def test_a_search_that_would_print_a_private_file_asks(reason):
    scripts = """grep -rn token= build; grep -r token door; grep -r token node_modules; grep -rv def build
        grep -rc TOKEN -i build; grep -r token --include '*.py'; grep -r token --include docs --include '*.pem'
        grep -r --exclude=a --include=b token; rg token -u build; rg -g '*.pem' -u token; rg -t py token
        rg -S TOKEN -e x -i; egrep -r 'a|hush' src; cd build && grep -r -e x -e hush; grep -r '[' build"""
    assert [script for script in scripts.replace("\n", ";").split(";") if not reason(script)] == []
    assert reason("grep -r token build") == "`grep -r token build` would show `build/deploy.pem`, which is private."


@needs("rg")
def test_what_is_judged_safe_prints_no_secret_in_a_real_search(world, reason):
    shared = ["-i", "-v", "-w", "-x", "-F", "-A2", "-C 1", "-o", "-m1", "-a", "-hn"]
    filters = {
        "grep -r": ["-E", "-z", "-3", "--include=*.py", "--exclude=*.key", "--exclude-dir=vault", "--include .env"],
        "rg": ["-S", "-U", "-u", "-uu", "--hidden", "-tpy", "-g '!vault'", "-g '*'", "--max-depth 1", "--json"],
    }
    chance, scripts = random.Random(0), set()
    for program in [*filters] * 80:
        options = chance.sample(shared + filters[program], chance.randrange(4))
        pattern, root = chance.choice(["def", "token", "TOKEN", "'t.*h'", "'x|='"]), chance.choice([".", "src", "door"])
        scripts.add(" ".join([program, *options[:2], pattern, root, *options[2:]]))
    safe = [script for script in sorted(scripts) if not reason(script)]
    assert 30 < len(safe) < len(scripts) - 30
    assert [script for script in safe if "hush" in world.sh(f"{script} 2>&1 || true")] == []
