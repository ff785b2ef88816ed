import pytest

from eca.config.privacy import Privacy
from eca.core.errors import UsageError

SECRETS = """.env .ENV .env.local app/.env.production prod.env .envrc id_rsa id_ed25519_work tls/server.pem a.key
    store.p12 .netrc .npmrc .git-credentials credentials.json .aws/credentials .kube/config"""
ORDINARY = """.env.example .env.sample .env.template .env.local.example example.env id_rsa.pub id_rsa_test.py env.py
    key.py monkey keys.pem.md credentials.py config src/credentials"""


@pytest.mark.parametrize("name", SECRETS.split())
def test_keys_and_credentials_are_secret(tmp_path, name):
    assert Privacy(tmp_path).is_secret(tmp_path / name)


@pytest.mark.parametrize("name", ORDINARY.split())
def test_templates_public_keys_and_code_are_not_secret(tmp_path, name):
    assert not Privacy(tmp_path).is_secret(tmp_path / name)


def test_a_virtual_environment_named_env_is_not_secret(tmp_path):
    (tmp_path / ".env").mkdir()
    assert not Privacy(tmp_path).is_secret(tmp_path / ".env")


def test_ecaignore_hides_by_the_rules_of_git(tmp_path):
    (tmp_path / ".ecaignore").write_bytes(b"\xef\xbb\xbfprivate/\r\n*.csv\r\n!public.csv\r\n/notes\r\n")
    (tmp_path / "private").mkdir()
    hidden = ["private", "private/deep/new.txt", "private/public.csv", "data/a.csv", "notes"]
    shown = [".", "public.csv", "src/notes", "src/private", ".git/config"]
    privacy = Privacy(tmp_path)
    assert [name for name in hidden + shown if privacy.is_hidden(tmp_path / name)] == hidden


def test_ecaignore_says_nothing_of_the_workspace_itself_or_of_paths_outside(tmp_path):
    (workspace := tmp_path / "work").mkdir()
    (workspace / ".ecaignore").write_text("*")
    assert not any(map(Privacy(workspace).is_hidden, [workspace, tmp_path / "work2/a", tmp_path]))


def test_nothing_is_hidden_without_ecaignore(tmp_path):
    assert not Privacy(tmp_path).is_hidden(tmp_path / ".env")


def test_keys_in_installed_packages_are_not_secret(tmp_path):
    samples = [".venv/lib/python3.11/site-packages/tornado/test/test.key", "node_modules/psl/.env", "ssl/cacert.pem"]
    secrets = [".venv/.env", "node_modules/a.key"]
    assert [name for name in samples + secrets if Privacy(tmp_path).is_secret(tmp_path / name)] == secrets
    assert Privacy(tmp_path / "node_modules/ours").is_secret(tmp_path / "node_modules/ours/.env")


def test_the_target_of_a_link_with_a_secrets_name_is_secret(world):
    world.write({"config/dev": "", "config/prod": "", "config/other": "", "apps/web/a": ""})
    world.sh("ln -s ../../config/dev apps/web/.env.local; ln -s 'the work/config/prod' ../.env")
    found = [name for name in ("dev", "prod", "other") if Privacy(world.work).is_secret(world.work / "config" / name)]
    assert found == ["dev", "prod"]


def test_ecaignore_counts_above_and_below_the_workspace_and_none_undoes_another(world):
    world.write({".ecaignore": "/sub/vault\n*.csv", "sub/deep/.ecaignore": "!*.csv\n  ./cafe\u0301 \t"})
    hidden, shown = ["vault/a", "deep/a.csv", "deep/caf\u00e9"], ["a.py", "caf\u00e9"]
    privacy = Privacy(world.work / "sub")
    assert [name for name in hidden + shown if privacy.is_hidden(world.work / "sub" / name)] == hidden


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_an_ecaignore_that_is_not_utf8_is_refused(tmp_path, encoding):
    (tmp_path / ".ecaignore").write_text("caf\u00e9/\n" if encoding == "cp1252" else "vault/\n", encoding)
    with pytest.raises(UsageError, match="Save it as UTF-8"):
        Privacy(tmp_path).is_hidden(tmp_path / "a")


@pytest.mark.parametrize(("url", "is_secret"), [("https://me:hush@host/a", True), ("ssh://git@host:22/a", False)])
def test_gits_configuration_is_secret_if_it_holds_a_login(world, url, is_secret):
    world.sh(f"git init -q; git remote add origin {url}")
    assert Privacy(world.work).is_secret(world.work / ".git/config") == is_secret


@pytest.mark.parametrize(
    ("pattern", "searched"), [("*.csv", False), ("node_modules", True), ("node_modules/a/b", True)]
)
def test_a_package_is_searched_for_private_files_only_if_ecaignore_names_it(tmp_path, pattern, searched):
    (tmp_path / ".ecaignore").write_text(pattern)
    assert Privacy(tmp_path).may_hold_private(f"{tmp_path}/node_modules/a") == searched
