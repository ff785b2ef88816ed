"""An adapter that lets Harbor, the runner of Terminal-Bench, use eca: `harbor run --agent eca.harbor:EcaAgent`."""

import asyncio
import json
import shlex
from pathlib import Path
from typing import Any, ClassVar

from eca.config.manifests import Manifests
from eca.config.providers import PROVIDERS
from eca.config.settings import VARIABLES
from eca.core.errors import how_to_install
from eca.core.files import expand_home
from eca.core.home import Home
from eca.evaluation.runner import UNATTENDED_ANSWER
from eca.models.failures import ADVICE, Category

try:
    from harbor.agents.capabilities import AgentCapabilities
    from harbor.agents.installed import base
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
printf 'guard = "off"\\nkeep_background = true' > "$ECA_HOME/config.toml"
trap 'eca export task --format atif > "$LOGS/trajectory.json"; rm -f "$LOGS/pid"' EXIT
go() {{
  (echo $BASHPID > "$LOGS/pid"; exec eca "$@" --json --trace "$LOGS/trace.jsonl" >> "$LOGS/events.jsonl")
  code=$?
}}
go run - --thread task --yes --harness "$ECA_HOME/harness.json" <<< "$TASK"
nobody={shlex.quote(UNATTENDED_ANSWER)}
while [ $code = 3 ]; do go answer task "$nobody"; [ $code != 2 ] || go reject task --reason "$nobody"; done
[ $code = 0 ] || [ $code = 4 ] || {{ tail -n 1 "$LOGS/events.jsonl"; exit $code; }}
"""
_STOP_SCRIPT = """
kill "$(cat "$LOGS/pid")"
for _ in $(seq 300); do [ -e "$LOGS/pid" ] || break; sleep 0.1; done
"""


def _error(category: Category, exception: type[Exception], detail: str = "") -> "base.ErrorPattern":
    """Harbor takes the match that ends last, so this one runs to the end of the line, past the provider's own words."""
    return base.ErrorPattern(f" {ADVICE[category][0]}: .*{detail}.*", exception)


class EcaOptions(InstalledAgentOptions):
    """The options that Harbor's `--agent-kwarg` can set."""

    source: str = ""  # where to install eca from: a wheel on this machine, or a URL that pip accepts
    harness: str = "default"


class EcaAgent(base.BaseInstalledAgent):
    """Installs eca in a Harbor environment, runs the task there, and reports the tokens and cost."""

    capabilities = AgentCapabilities(atif=True)
    options_model = EcaOptions
    ERROR_PATTERNS: ClassVar = [
        _error("server_error", base.ApiOverloadedError, "(HTTP (50[234]|529)|overloaded)"),
        _error("server_error", base.ApiInternalServerError),
        _error("rate_limit", base.ApiRateLimitError),
        _error("quota", base.ApiUsageLimitError),
        _error("credit", base.ApiUsageLimitError),
        _error("not_found", base.ModelNotFoundError),
        _error("key", base.AgentAuthenticationError),
        _error("connection", base.NetworkConnectionError),
        _error("idle_stream", base.ApiResponseStalledError),
        _error("cut_stream", base.ApiConnectionClosedError),
        _error("overflow", base.ContextWindowExceededError),
        *base.BaseInstalledAgent.ERROR_PATTERNS,
    ]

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
        if (wheel := expand_home(source)).is_file():
            await environment.upload_file(wheel, source := f"{_INSTALL_DIR}/{wheel.name}")
        await self.exec_as_root(environment, _INSTALL_SCRIPT, env={"SOURCE": source})

    async def run(self, instruction: str, environment: BaseEnvironment, context: AgentContext) -> None:
        variables = {
            "TASK": self.render_instruction(instruction),
            "HARNESS": json.dumps({"id": self._harness.id} | self._harness.genes, ensure_ascii=False),
            "LOGS": str(self.environment_logs_dir),
            **self._endpoint(),
        }
        try:
            await self.exec_as_agent(environment, f"bash -c {shlex.quote(_RUN_SCRIPT)}", env=variables)
        except asyncio.CancelledError:  # Harbor's timeout, which leaves eca running in the container
            await self.exec_as_agent(environment, _STOP_SCRIPT, env={"LOGS": variables["LOGS"]})
            raise

    def _endpoint(self) -> dict[str, str]:
        """The variables for Harbor's PROVIDER/NAME. Only that provider's key goes into the container."""
        name, _, model = self.model_name.partition("/")
        provider = PROVIDERS.get(name) if model and name != "openai" else None
        if provider and not self._get_env("ECA_BASE_URL"):
            keys = filter(None, [provider.key_variable])
            given = {"ECA_PROVIDER": name, **{key: self._get_env(key, "ECA_API_KEY") for key in keys}}
        else:
            given = {VARIABLES[key][0]: self._get_env(*VARIABLES[key]) for key in ("base_url", "api_key", "api")}
        return {"ECA_MODEL": model or name} | {variable: value or "" for variable, value in given.items()}

    def populate_context_post_run(self, context: AgentContext) -> None:
        context.metadata = {"harness": self._harness.identity}
        path = self.logs_dir / "trajectory.json"
        if path.exists() and (text := path.read_text(encoding="utf-8")):
            trajectory = json.loads(text)
            totals = trajectory["final_metrics"]
            context.n_input_tokens = totals["total_prompt_tokens"]
            context.n_cache_tokens = totals["total_cached_tokens"]
            context.n_output_tokens = totals["total_completion_tokens"]
            context.cost_usd = totals["total_cost_usd"]
            context.metadata |= trajectory["extra"]
