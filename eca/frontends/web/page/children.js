// A thread's children: attempts side by side, the items of a batch, and subagents, reviewers and stages.

import { load, post } from "./api.js";
import { bound, button, checkbox } from "./controls.js";
import { changes } from "./diff.js";
import { h } from "./dom.js";
import { applyButton } from "./history.js";
import { count, facts, message, pill, proof, threadLink } from "./pieces.js";

const PAGE = 100;
const SUCCEEDED = ["verified", "answered", "unverified"];

/** The name of the tab, or nothing if the thread has no children. */
export function childrenLabel({ attempts, items, awaited, other_children: others }) {
  if (attempts.length || awaited[0]?.relation === "attempt") return "Attempts";
  if (items.length || awaited[0]?.relation === "item") return "Items";
  return awaited.length + others.length > 0 && "Children";
}

/** Returns a function that describes the panel. */
export function childrenPanel() {
  const filter = { text: "", onlyFailed: false, limit: PAGE };
  return (thread) => {
    const items = thread.items.map((item) => ({ ...item, title: item.item, hasFailed: !item.passed }));
    const others = [...thread.awaited, ...thread.other_children].map((child) => ({
      ...child,
      hasFailed: !child.next && child.step !== null && !SUCCEEDED.includes(child.status),
    }));
    return [
      thread.attempts.length &&
        h(
          ".sides",
          thread.attempts.map((each, n) => attempt(each, n, thread)),
        ),
      items.length && batchSummary(thread),
      items.length + others.length > 0 && table([...items, ...others], filter),
      !childrenLabel(thread) && h("p.dim", "This thread has no children."),
    ];
  };
}

function attempt({ thread: id, status, chosen, ...result }, position, parent) {
  const others = result.other_tests && `passes ${result.passed_tests} of ${result.other_tests} tests of the others`;
  const isApplied = chosen && parent.changed_files.length > 0;
  return h(
    "section",
    { key: id, class: chosen && "chosen", "aria-label": `Attempt ${position + 1}` },
    h(
      "header.row",
      h("h2", threadLink(id, `Attempt ${position + 1}`)),
      pill(status),
      isApplied ? h("b.good", "Applied") : applyButton(id, { replace: true }),
    ),
    facts(count(result.changed_lines, "changed line"), others),
    changes(load(`threads/${id}/diff`, { version: parent.step }), id),
    proof(result.proof),
  );
}

function batchSummary({ id, items, can_retry: canRetry }) {
  const failed = items.filter((item) => !item.passed).length;
  const retry = () => post(`threads/${id}/resume`, { retry: true });
  return h(
    ".row",
    h("b", `${count(items.length, "item")}: ${items.filter((item) => item.applied).length} applied, ${failed} failed`),
    canRetry && failed && button(`Retry ${count(failed, "item")}`, retry),
  );
}

function table(rows, filter) {
  const text = filter.text.toLowerCase();
  const matches = (each) => `${each.title} ${each.status}`.toLowerCase().includes(text);
  const found = rows.filter((each) => matches(each) && (each.hasFailed || !filter.onlyFailed));
  const search = { type: "search", "aria-label": "Filter children", placeholder: "Filter by name or status" };
  const more = `Show more (${(found.length - filter.limit).toLocaleString()} left)`;
  return [
    h(
      ".row.search",
      h("input", { ...search, ...bound(filter, "text") }),
      checkbox("Only failed", bound(filter, "onlyFailed")),
    ),
    h("ul.children", found.slice(0, filter.limit).map(row)),
    !found.length && h("p.dim", "Nothing matches."),
    found.length > filter.limit && button(more, () => (filter.limit *= 3), { key: "more children", class: "quiet" }),
  ];
}

function row({ thread, title, status, relation, step, next, reason, applied, proof: level, item, hasFailed }) {
  const about = [relation, next && `at ${next}`, applied && "applied", level === "proved" && level].filter(Boolean);
  return h(
    "li",
    { key: thread },
    h("span.title", step === null ? title || thread : threadLink(thread, title || thread)),
    h("span.dim", about.join(" · ")),
    item && hasFailed && !applied && applyButton(thread, { label: "Apply anyway" }),
    pill(status),
    reason && h(".reason.dim", message(reason)),
  );
}
