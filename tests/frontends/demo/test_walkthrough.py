import subprocess
import sys


def test_the_demo_goes_from_a_plan_through_a_kill_to_verified(world):
    command = [sys.executable, "-m", "eca", "demo"]
    out = subprocess.run(command, cwd=world.work, env=world.env, capture_output=True, text=True, check=True).stdout
    beats = ["stand-in", "Start the phase", "check failed", "kill -9", "interrupted", "check passed", "verified"]
    beats += ["✓ notes passed", "Building 1.1, part 1", "6. kill -9", "✓ build passed", "Release 1.1?", "✓ sign_off"]
    positions = [out.index(beat) for beat in beats]
    assert positions == sorted(positions)
    assert "ran 1 time and 1 time" in out and "verified · thread release" in out and "0 were repeats" in out
    assert not world.home.exists() and not world.model.requests and not list(world.work.iterdir())
