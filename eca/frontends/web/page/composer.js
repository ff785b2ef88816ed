// The message box. Its text and mode survive a reload.

import { bound, button, onEnter, perform, select } from "./controls.js";
import { h } from "./dom.js";

const MODES = { code: "Code", plan: "Plan", chat: "Chat", demo: "Demo" };

export class Composer {
  #key;
  #send;

  /** `place` names the draft. `send` gets the text and the mode; if it fails, the text stays in the box. */
  constructor(place, send) {
    this.#key = `draft ${place}`;
    this.#send = send;
    this.draft = JSON.parse(sessionStorage.getItem(this.#key)) ?? { text: "", mode: "" };
  }

  describe({ modes, defaultMode, placeholder, verb = "Send", oncreate }) {
    const mode = modes.includes(this.draft.mode) ? this.draft.mode : defaultMode;
    const field = (name) => bound(this.draft, name, () => this.#save());
    const submit = () => this.#submit(modes.length ? mode : null);
    const onkeydown = onEnter(() => perform("send", submit));
    return h(
      ".composer",
      h("textarea", { rows: 1, "aria-label": "Message", placeholder, onkeydown, oncreate, ...field("text") }),
      modes.length &&
        select(
          "Mode",
          { ...field("mode"), value: mode },
          modes.map((each) => [each, MODES[each]]),
        ),
      button(verb, submit, { key: "send", class: verb !== "Queue" && "primary" }),
    );
  }

  /** What the user types while the message is on its way stays in the box. */
  async #submit(mode) {
    const sent = this.draft.text;
    if (!sent.trim()) return;
    await this.#send(sent, mode);
    if (this.draft.text.startsWith(sent)) this.draft.text = this.draft.text.slice(sent.length);
    if (!this.draft.text) this.draft.mode = "";
    this.#save();
  }

  #save() {
    try {
      sessionStorage.setItem(this.#key, JSON.stringify(this.draft));
    } catch {
      sessionStorage.removeItem(this.#key); // the draft is too large to store
    }
  }
}
