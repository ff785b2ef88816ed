"""What a reply's finish reason means. Only a reason that is known to be good lets the reply be used."""

from typing import Literal

Finish = Literal["complete", "cut_off", "malformed", "refused", "unknown"]

# Gateways often pass on the model's own reason, so these are not only OpenAI's.
_REASONS: dict[Finish, str] = {
    "complete": "stop tool_calls function_call end_turn tool_use stop_sequence eos eos_token end complete tool_call",
    "cut_off": "length model_length max_tokens max_output_tokens model_context_window_exceeded",
    "malformed": "malformed_function_call unexpected_tool_call function_call_filter schema_enforcement_failed",
    "refused": (
        "content_filter content_filtered refusal safety recitation blocklist prohibited_content spii sensitive "
        "guardrail_intervened"
    ),
}
_MEANINGS = {reason: finish for finish, reasons in _REASONS.items() for reason in reasons.split()}


def classify(reason: str) -> Finish:
    """Classify a finish reason in any letter case. A detail may follow it, as in `content_filter: SAFETY`."""
    return _MEANINGS.get(reason.partition(":")[0].strip().lower(), "unknown")
