import pytest

from tests.support.model import DONE, bash


@pytest.fixture(autouse=True)
def no_model_in_the_environment(world):
    del world.env["ECA_MODEL"]
    world.home.mkdir()
    (world.home / "config.toml").write_text('model = "users"\n')


def model_used(world, *flags, **variables):
    assert world.eca("run", "Task", *flags, **variables).code == 0
    return world.model.requests[-1]["model"]


def test_each_source_beats_the_one_below(world):
    assert model_used(world) == "users"
    world.write({".eca/config.toml": '\ufeffmodel = "projects"\r\n'})
    world.eca("trust")
    assert model_used(world) == "projects"
    world.write({".env": "\ufeffexport ECA_MODEL='dotenv'\r\n", "named.env": "ECA_MODEL=named"})
    world.eca("trust")
    assert model_used(world) == "dotenv"
    assert model_used(world, ECA_MODEL="variable") == "variable"
    assert model_used(world, "--env-file", "named.env", ECA_MODEL="variable") == "named"
    assert model_used(world, "--model", "flag", ECA_MODEL="variable") == "flag"


def test_a_projects_files_count_only_while_it_is_trusted(world):
    world.write({".eca/config.toml": 'allow = ["touch"]\n', ".env": "ECA_MODEL=dotenv\n"})
    script = [bash("touch ../a"), DONE]
    untrusted = world.run(script)
    assert untrusted.status == "waiting" and "eca trust" in untrusted.out
    assert world.model.requests[-1]["model"] == "users"
    world.eca("trust")
    assert world.run(script, thread="u").status == "answered"
    world.eca("trust", "--revoke")
    assert world.run(script, thread="v").status == "waiting"


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (b"model = gpt", "line 1"),
        (b'modle = "x"', "Did you mean `model`?"),
        (b"max_steps = 0", "`max_steps`"),
        (b'allow = "ls"', "`allow`"),
        ('model = "x"'.encode("utf-16"), "UTF-8"),
        (b'[extra_body]\ntemperature = 0\ndeny = ["git push"]', "`deny` is below [extra_body]"),
        (b"[extra_body.provider]\nSandbox = true", "`Sandbox` is below [extra_body.provider]"),
        (b'[[extra_body.plugins]]\nguard = "allowlist"', "`guard` is below [extra_body.plugins]"),
        (b'[prices.gpt]\ninput = 1\noutput = 2\ndeny = ["rm"]', "`deny` is below [prices.gpt]"),
    ],
)
def test_a_bad_config_file_is_named_with_its_fault(world, content, named):
    (world.home / "config.toml").write_bytes(content)
    ended = world.eca("run", "Task")
    assert ended.code == 2 and "config.toml" in ended.err and named in ended.err


def test_a_field_of_the_request_may_share_a_settings_name(world):
    (world.home / "config.toml").write_text('model = "users"\n[extra_body]\nmax_tokens = 60\n')
    assert model_used(world) == "users" and world.model.requests[-1]["max_tokens"] == 60
