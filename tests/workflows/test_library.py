import json


def listing(world):
    return json.loads(world.eca("workflow", "list", "--json").out)


def says(word):
    return f"description: Says {word}\nstages:\n  - id: say\n    run: echo {word}\n"


def answer(world, name, thread):
    ended = world.run([], f"--workflow={name}", thread=thread)
    return ended.result["answer"] if ended.code == 0 else ended.err


def test_a_name_is_the_projects_after_trust_then_the_users_then_built_in(world):
    world.write({".eca/workflows/Review.yml": says("project"), "../home/workflows/review.yaml": says("user")})
    assert answer(world, "review", "a") == "user"
    listed = [(each["scope"], each["note"][:11]) for each in listing(world) if each["name"] == "review"]
    assert listed == [("project", "needs `eca "), ("user", ""), ("built-in", "replaced by")]
    world.eca("trust")
    assert answer(world, "review", "b") == "project"


def test_a_projects_workflow_that_changed_since_trust_is_refused_and_no_other_runs_in_its_place(world):
    world.eca("trust")
    world.write({".eca/workflows/review.yaml": says("project")})
    assert "eca trust" in answer(world, "review", "a") and not world.model.requests
    assert "is valid" in world.eca("workflow", "check", "review").out
    assert answer(world, ".eca/workflows/review.yaml", "a") == "project"


def test_list_check_show_and_graph_need_no_model_and_name_what_is_wrong(world):
    world.env |= {"ECA_MODEL": "", "ECA_BASE_URL": "", "ECA_API_KEY": ""}
    world.write({"copy.yaml": world.eca("workflow", "show", "feature").out, "../home/workflows/bad.yaml": "stages: 1"})
    assert "on_fail: plan" in world.eca("workflow", "check", "copy.yaml").out
    assert 'sign_off{{"sign_off"}}' in world.eca("graph", "--workflow=copy.yaml", "--format=mermaid").out
    assert "must be a list" in world.eca("workflow", "list").out
    assert world.eca("workflow", "check", "bad").code == 2
    assert "Did you mean `fix-bug`?" in world.eca("workflow", "check", "fixbug").err
    assert "No model is set" in world.run([], "--workflow=fix-bug").err
    assert world.run([], world.workflow({"id": "a", "run": "true"})).status == "answered"
