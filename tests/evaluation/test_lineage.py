def derive(world, name, *flags):
    return world.eca("harness", "derive", name, "--mutation", "What", "--reason", "Why", *flags)


def test_a_derived_harness_holds_its_change_and_its_lineage(world):
    derive(world, "longer", "--from", "minimal", "--set", "control.max_steps=160")
    derive(world, "terse", "--from", "longer", "--set", "prompt.system=Note: be terse")
    shown = world.json("harness", "show", "terse")
    assert (shown["control"]["max_steps"], shown["prompt"]["system"]) == (160, "Note: be terse")
    assert (shown["parent"], shown["mutation"], shown["tools"]["offered"]) == ("longer", "What", ["bash"])
    assert world.json("harness", "diff", "longer") == [{"key": "control.max_steps", "before": 200, "after": 160}]
    assert "+Note: be terse" in world.eca("harness", "diff", "default", "terse").out
    world.write({"copy.yaml": world.eca("harness", "show", "terse").out})
    assert "the same" in world.eca("harness", "diff", "copy.yaml", "terse").out
    tree = world.eca("harness", "tree").out
    assert "\n   └─ longer" in tree and "\n      └─ terse" in tree and "Warning" not in tree

    world.write({"../home/harnesses/longer.yaml": world.read("../home/harnesses/longer.yaml").replace(": 160", ": 9")})
    tree = world.eca("harness", "tree").out
    assert "longer no longer matches its recorded hash: it was edited in place" in tree
    assert "its parent longer has changed" in tree


def test_a_change_that_cannot_be_made_writes_nothing(world):
    for name, setting, cause in [
        ("a", "control.max_step=1", "Did you mean `control.max_steps`"),
        ("a", "control.max_steps=200", "changes nothing"),
        ("a", "tools.offered=[bsah]", "Did you mean `bash`"),
        ("a", "control", "KEY=VALUE"),
        ("minimal", "control.max_steps=1", "already exists"),
        ("../a", "control.max_steps=1", "cannot name"),
    ]:
        assert cause in derive(world, name, "--set", setting).err
    assert {each["scope"] for each in world.json("harness", "list")} == {"shipped"}
