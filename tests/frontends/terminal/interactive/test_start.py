import pytest

from tests.support.model import DONE, bash, say


def test_a_task_on_the_command_line_starts_and_continue_follows_it_up(world, prompt):
    world.model.play(say("First answer."), say("Second answer."))
    assert prompt("--mode=chat", "Name a colour").see("First answer.").idle().leave() == 0
    world.eca("run", "--model=demo", "What is 2 + 2?", folder=world.outside)
    prompt("-c", "And another").see("Second answer.").idle()
    assert "Name a colour" in world.model.prompt and "And another" in world.model.prompt


def test_a_task_is_not_taken_as_the_reply_to_a_question_that_was_not_shown(world, prompt):
    world.run([bash("touch a"), DONE])
    prompt("--continue", "Something else").see("Your task was not sent").see("1. Yes").see("> Something else")
    assert world.json("show", "t")["status"] == "waiting" and len(world.model.requests) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["histroy", "t", "--json"], "Did you mean `eca history`?"),
        (["--yes", "histroy"], "Did you mean `eca history`?"),
        (["--yes", "run", "Fix it"], "Options go after the command"),
        (["help"], "Did you mean `eca --help`?"),
        (["Fix", "the", "test"], "Put the task in quotes"),
        (["Fix the test"], 'use: eca run "TASK"'),
    ],
)
def test_a_mistaken_command_line_reaches_no_model(world, arguments, message):
    ended = world.eca(*arguments)
    assert ended.code == 2 and message in ended.err and not world.model.requests
