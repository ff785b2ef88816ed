import random

import pytest

from eca.evaluation.intervals import paired_interval, wilson_interval


def measure(world, harness, *flags):
    out = world.root / f"out{len(world.model.requests)}"
    assert world.eca("eval", "../suite", "--harness", harness, "--out", out, *flags).code == 0
    return world.json("harness", "record", out)["id"], out


def test_a_child_is_compared_with_its_parent_task_by_task(world, suite):
    first, out = measure(world, "default")
    suite.update(["t1", "t2"])
    measure(world, "minimal")
    measure(world, "minimal", "--max-steps=9", "--task=t0")
    world.eca("harness", "annotate", first, "t3", "Wrong value")
    rows = {(row["harness"]["id"], bool(row["options"])): row for row in world.json("harness", "report")}
    delta = rows["minimal", False]["against_parent"]
    assert (delta["pass_rate"]["value"], delta["better"], delta["verdict"]) == (2 / 6, ["t1", "t2"], "within noise")
    assert delta["tokens"] < 0 and rows["minimal", True]["against_parent"] is None
    assert rows["default", False]["failure_modes"] == {"wrong-value": 1}
    assert "+33% (95% interval" in world.eca("harness", "report", "minimal").out

    assert world.json("harness", "record", out)["id"] == first
    trial = out / "trials" / "t3.1.json"
    trial.write_text(trial.read_text().replace("false", "true"))
    assert "never changed" in world.eca("harness", "record", out).err
    archived = world.home / "results" / f"{first}.json"
    archived.chmod(0o600)
    archived.write_text(archived.read_text().replace("false", "true"))
    assert "was changed after it was recorded" in world.eca("harness", "report").err


@pytest.mark.parametrize(("tasks", "repeats"), [(6, 1), (14, 1), (14, 3), (89, 1)])
def test_noise_is_seldom_read_as_gain(tasks, repeats):
    chance = random.Random(tasks + repeats)

    def score(ease):
        return sum(chance.random() < ease for _ in range(repeats)) / repeats

    runs = [[score(ease) - score(ease) for ease in [chance.random() for _ in range(tasks)]] for _ in range(1000)]
    assert sum(paired_interval(each).low > 0 for each in runs) <= 40


def test_a_real_gain_shows_and_a_rate_has_wilsons_bounds():
    assert paired_interval([1] * 7 + [0] * 7).low > 0
    assert wilson_interval([1] * 8 + [0] * 2).model_dump() == pytest.approx(
        {"value": 0.8, "low": 0.4902, "high": 0.9433}, abs=1e-4
    )
