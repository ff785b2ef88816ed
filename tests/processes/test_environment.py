from tests.support.model import DONE, bash


def test_an_interactive_rebase_opens_no_editor(world):
    world.sh("git init -q; for n in 1 2; do git commit -q --allow-empty -m $n; done")
    world.sh("git config sequence.editor 'touch opened'")
    world.run([bash("git rebase -i HEAD~1"), DONE], "--yes", GIT_SEQUENCE_EDITOR="touch opened")
    assert "Exit code 0" in world.model.results[0] and world.read("opened") is None
