from tests.support.model import DONE


def test_bash_completes_commands_thread_ids_and_agents(world):
    world.run([DONE], thread="parser-fix")

    def complete(*words):
        return world.sh(
            f'eval "$(eca completion bash)"; COMP_WORDS=(eca {" ".join(words)}); COMP_CWORD={len(words)}\n'
            '_eca_completion eca; echo "${COMPREPLY[@]}"'
        ).split()

    assert complete("hist") == ["history"] and complete("resume", "pa") == ["parser-fix"]
    assert complete("run", "--agent", "rev") == ["reviewer"]
