// Two threads side by side, from the step at which they part. The view updates while either runs.

import { load, poll } from "./api.js";
import { folded, whenLoaded } from "./controls.js";
import { changes } from "./diff.js";
import { h } from "./dom.js";
import { applyButton } from "./history.js";
import { count, duration, facts, markdown, pill, proof, threadLink, tokens } from "./pieces.js";

const MAX_STEPS = 200;

export function compareView({ id: first, part: second, left }) {
  const comparison = poll(`threads/${first}/compare/${second}`, left);
  return () => {
    const isFork = load(`threads/${second}`).value?.parent === first;
    const describe = ({ shared_step: shared, sides, answers }) => [
      h("h1", shared === null ? "Two threads with no step in common" : `Since step ${shared}`),
      h(
        ".sides",
        side(sides[0], answers[0], isFork ? "Parent" : "Thread"),
        side(
          sides[1],
          answers[1],
          isFork ? "Fork" : "Thread",
          isFork && applyButton(second, { label: "Apply to parent" }),
        ),
      ),
    ];
    return h(".page.wide", whenLoaded(comparison, describe));
  };
}

function side(found, answer, role, action) {
  const { thread, steps } = found;
  const row = ({ step, node, summary }) => {
    const cells = [h("span.number", `${step}`), h("span.name", node ?? "input"), h("span.summary", summary)];
    return h("li", { key: step }, h("a.step", { href: `#thread/${thread}/${step}` }, cells));
  };
  const title = count(steps.length, "step") + (steps.length > MAX_STEPS ? `, the last ${MAX_STEPS} shown` : "");
  return h(
    "section",
    { "aria-label": role },
    h("header.row", h("h2", `${role} `, threadLink(thread)), pill(found.status), action),
    facts(count(found.model_requests, "model request"), tokens(found.usage), `${duration(found.seconds)} of work`),
    markdown(answer),
    changes({ value: found }, thread),
    proof(found.proof),
    folded("details", `${thread} steps`, title, () => h("ol", steps.slice(-MAX_STEPS).map(row)), true),
  );
}
