"""An adapter that lets Harbor, the runner of Terminal-Bench, use eca: `harbor run --agent eca.harbor:EcaAgent`."""

import json
import shlex
from pathlib import Path
from typing import Any

from eca.config.manifests import Manifests
from eca.config.settings import VARIABLES
from eca.core.errors import how_to_install
from eca.core.home import Home
from eca.evaluation.runner import UNATTENDED_ANSWER

try:
    from harbor.agents.capabilities import AgentCapabilities
    from harbor.agents.installed.base import BaseInstalledAgent
    from harbor.agents.options import InstalledAgentOptions
    from harbor.environments.base import BaseEnvironment
    from harbor.models.agent.context import AgentContext
except ImportError as error:
    raise ImportError(f"eca.harbor needs Harbor, and Python 3.12 or newer. {how_to_install('harbor')}") from error

_INSTALL_DIR = "/installed-agent"
_SET_PATH = f'PATH="$PATH:{_INSTALL_DIR}/bin:$HOME/.local/bin"'
_INSTALL_SCRIPT = f"""{_SET_PATH}
command -v uv >/dev/null || curl -LsSf https://astral.sh/uv/install.sh | sh
export UV_TOOL_DIR={_INSTALL_DIR}/tools UV_TOOL_BIN_DIR={_INSTALL_DIR}/bin UV_PYTHON_INSTALL_DIR={_INSTALL_DIR}/python
uv tool install --compile-bytecode --python 3.13 "$SOURCE"
"""
# Exit code 3 means that the model asked a question. Exit code 4 means that it gave up, which Harbor's verifier scores.
_RUN_SCRIPT = f"""{_SET_PATH}
export ECA_HOME=$(mktemp -d)
printf %s "$HARNESS" > "$ECA_HOME/harness.json"
printf 'guard = "off"' > "$ECA_HOME/config.toml"
trap 'eca export task --format atif > "$LOGS/trajectory.json"' EXIT
go() {{ eca "$@" --json --trace "$LOGS/trace.jsonl" >> "$LOGS/events.jsonl"; code=$?; }}
go run - --thread task --yes --harness "$ECA_HOME/harness.json" <<< "$TASK"
while [ $code = 3 ]; do go answer task {shlex.quote(UNATTENDED_ANSWER)}; done
[ $code = 0 ] || [ $code = 4 ] || {{ tail -n 1 "$LOGS/events.jsonl"; exit $code; }}
"""


class EcaOptions(InstalledAgentOptions):
    """The options that Harbor's `--agent-kwarg` can set."""

    source: str = ""  # where to install eca from: a wheel on this machine, or a URL that pip accepts
    harness: str = "default"


class EcaAgent(BaseInstalledAgent):
    """Installs eca in a Harbor environment, runs the task there, and reports the tokens and cost."""

    capabilities = AgentCapabilities(atif=True)
    options_model = EcaOptions

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._harness = Manifests(Home(), Path.cwd()).load(self.options.harness)
        if not (self.model_name and (self.options.source or self.options.skip_install)):
            raise ValueError("Give --model PROVIDER/NAME, and eca's wheel or git URL as --agent-kwarg source=...")

    @staticmethod
    def name() -> str:
        return "eca"

    def get_version_command(self) -> str:
        return f"{_SET_PATH}; eca --version | cut -d ' ' -f 3"

    async def install(self, environment: BaseEnvironment) -> None:
        source = self.options.source
        await self.ensure_system_dependencies(environment, ("bash", "curl", "git", "ripgrep"))
        if (wheel := Path(source).expanduser()).is_file():
            await environment.upload_file(wheel, source := f"{_INSTALL_DIR}/{wheel.name}")
        await self.exec_as_root(environment, _INSTALL_SCRIPT, env={"SOURCE": source})

    async def run(self, instruction: str, environment: BaseEnvironment, context: AgentContext) -> None:
        variables = {
            "TASK": self.render_instruction(instruction),
            "HARNESS": json.dumps({"id": self._harness.id} | self._harness.genes, ensure_ascii=False),
            "LOGS": str(self.environment_logs_dir),
            "ECA_MODEL": self.model_name.split("/", 1)[-1],
            **{VARIABLES[key][0]: self._get_env(*VARIABLES[key]) or "" for key in ("base_url", "api_key")},
        }
        await self.exec_as_agent(environment, f"bash -c {shlex.quote(_RUN_SCRIPT)}", env=variables)

    def populate_context_post_run(self, context: AgentContext) -> None:
        context.metadata = {"harness": self._harness.identity}
        path = self.logs_dir / "trajectory.json"
        if path.exists() and (text := path.read_text(encoding="utf-8")):
            trajectory = json.loads(text)
            totals = trajectory["final_metrics"]
            context.n_input_tokens, context.n_cache_tokens = (
                totals["total_prompt_tokens"],
                totals["total_cached_tokens"],
            )
            context.n_output_tokens, context.cost_usd = totals["total_completion_tokens"], totals["total_cost_usd"]
            context.metadata |= trajectory["extra"]
