// The views that start a task: the start page, and the demo for a visitor with no token.

import { load, post } from "./api.js";
import { Composer } from "./composer.js";
import { bound, button, checkbox, select, whenLoaded } from "./controls.js";
import { h } from "./dom.js";
import { message, modelName } from "./pieces.js";

const EXAMPLES = [
  "Calculate 17 × 23 and remember the result as launch score.",
  "What do you remember about launch score?",
  "What time is it in Tokyo?",
];
const DEMO =
  "The demo needs no key. It is a deterministic planner, not a language model, and cannot touch your files. " +
  "It has a memory of its own.";
const PLACEHOLDER = "Describe a task, or ask a question";

export function startView() {
  const form = { workflow: "", inputs: {}, oneStep: false };
  const composer = new Composer("start", async (text, mode) => {
    const inputs = Object.fromEntries(Object.entries(form.inputs).filter(([, value]) => value));
    const workflow = form.workflow && mode !== "demo" && { workflow: form.workflow, inputs };
    location.hash = `thread/${(await post("threads", { text, mode, one_step: form.oneStep, ...workflow })).id}`;
  });
  const describe = ({ workspace, model, mode }) => {
    const modes = form.workflow ? [] : model ? ["code", "plan", "chat", "demo"] : ["demo"];
    const oncreate = (field) => field.focus();
    return [
      h(
        ".dim",
        message(model ? `${workspace} · ${modelName(model)}` : "No model is set. Run `eca` once to choose one."),
      ),
      composer.describe({ modes, defaultMode: model ? mode : "demo", placeholder: PLACEHOLDER, oncreate }),
      options(form),
      !form.workflow && examples(composer),
      h("p", h("a", { href: "#memories" }, "What eca and the demo remember")),
    ];
  };
  const about = () => load("about", { version: localStorage.getItem("token") });
  return () => h(".page.start", h("h1", "Start a task"), whenLoaded(about(), describe));
}

function options(form) {
  const all = load("workflows").value ?? [];
  const usable = all.filter((each) => !each.note && !each.problem);
  const find = () => usable.find((each) => each.name === form.workflow);
  const resetInputs = () =>
    (form.inputs = Object.fromEntries(Object.keys(find()?.inputs ?? {}).map((name) => [name, ""])));
  const names = [["", "No workflow"], ...usable.map(({ name }) => [name, `Workflow: ${name}`])];
  const input = ([name, fallback]) =>
    h(
      "label.field",
      { key: name },
      name,
      h("input", { placeholder: fallback ?? "Required", ...bound(form.inputs, name) }),
    );
  const unusable = ({ name, scope, note, problem }) =>
    (note || problem) && h(".dim", message(`The ${scope} workflow ${name} is not offered: ${note || problem}`));
  return [
    h(
      ".row",
      select("Workflow", bound(form, "workflow", resetInputs), names),
      checkbox("Pause after the first step", bound(form, "oneStep")),
    ),
    find() && [h("p.dim", find().description), Object.entries(find().inputs).map(input)],
    all.map(unusable),
  ];
}

/** The demo is all that a visitor with no token may use. The returned function takes the server's refusal. */
export function demoView() {
  const replies = [];
  const composer = new Composer("demo without a token", async (text) => {
    const { reply, trace } = await post("run", { message: text, mode: "demo" });
    const path = trace
      .map((step) => step.node)
      .filter(Boolean)
      .join(" → ");
    replies.push(h(".user", text), h("p.message", reply), h("p.notice", path));
  });
  return (refusal) =>
    h(
      ".page.start",
      { key: "demo" },
      h("h1", "Try the demo"),
      h(".warn", message(`Your threads are not shown. ${refusal}`)),
      h(".cards", replies),
      composer.describe({ modes: [], placeholder: PLACEHOLDER }),
      examples(composer),
    );
}

function examples(composer) {
  const use = (text) => {
    Object.assign(composer.draft, { text, mode: "demo" });
    document.querySelector(".composer textarea").focus();
  };
  return h(
    ".examples",
    h("p.dim", DEMO),
    EXAMPLES.map((text) => button(text, () => use(text))),
  );
}
