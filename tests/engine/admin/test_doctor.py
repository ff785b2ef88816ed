from tests.support.model import call, error


def test_a_sound_set_up_passes(world):
    world.model.play(call("todo_list"))
    ended = world.eca("doctor")
    assert ended.code == 0 and "calls tools" in ended.out


def test_a_wrong_key_is_found_with_its_remedy(world):
    world.model.play(error(401, "Incorrect API key"))
    ended = world.eca("doctor")
    assert ended.code == 1 and "Incorrect API key" in ended.out and "ECA_API_KEY" in ended.out
