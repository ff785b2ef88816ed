// Shows the body of a model request as messages. It reads the Chat Completions, Responses and Messages protocols.

import { folded } from "./controls.js";
import { h } from "./dom.js";
import { count, facts, json } from "./pieces.js";

const OPEN_MESSAGES = 4; // this many at the end start open

export function requestView(body, key) {
  const system = body.system ? [{ role: "system", content: body.system }] : [];
  const messages = [...system, ...(body.messages ?? body.input)];
  const tools = (body.tools ?? []).map((tool) => tool.function ?? tool);
  const describe = (message, n) => {
    const [role, parts] = [roleOf(message), partsOf(message)];
    const preview = parts
      .map((part) => part.text ?? part.call ?? "")
      .join(" ")
      .slice(0, 120);
    const isOpen = n >= messages.length - OPEN_MESSAGES && role !== "system";
    const summary = [h("b", role), h("span.dim", preview)];
    return folded("details.turn", `${key} ${n}`, summary, () => parts.map(describePart), isOpen);
  };
  const toolList = () => tools.map((tool) => h("p.message", h("b", tool.name), ` ${tool.description}`));
  return [
    facts(body.model, count(messages.length, "message")),
    folded("details.raw", `${key} raw`, "Raw JSON", () => json(body)),
    tools.length && folded("details.raw", `${key} tools`, count(tools.length, "tool"), toolList),
    messages.map(describe),
  ];
}

/** Shows a call's arguments one by one, so that line breaks in them are visible. */
export function callArguments(text) {
  try {
    const row = ([name, value]) => [h("dt", name), h("dd", typeof value === "string" ? value : JSON.stringify(value))];
    return h("dl.arguments", Object.entries(JSON.parse(text)).map(row));
  } catch {
    return h("pre", text);
  }
}

function roleOf({ role, type, content }) {
  const hasOnlyResults =
    Array.isArray(content) && content.length && content.every((part) => part.type === "tool_result");
  return type === "function_call_output" || hasOnlyResults ? "tool" : (role ?? "assistant");
}

/** Flattens a message or any part of one into `{text}`, `{text, isReasoning}`, `{call, values}` and `{image}`. */
function partsOf(value) {
  if (!value) return [];
  if (typeof value === "string") return [{ text: value }];
  if (Array.isArray(value)) return value.flatMap(partsOf);
  const reasoning = (text) => (text?.trim() ? [{ text, isReasoning: true }] : []);
  const ofDataUrl = (url) => [{ image: url.slice(url.indexOf(",") + 1) }];
  switch (value.type) {
    case "text":
    case "input_text":
    case "output_text":
      return [{ text: value.text }];
    case "image":
      return [{ image: value.source.data }];
    case "image_url":
      return ofDataUrl(value.image_url.url);
    case "input_image":
      return ofDataUrl(value.image_url);
    case "function":
      return [{ call: value.function.name, values: value.function.arguments }];
    case "function_call":
      return [{ call: value.name, values: value.arguments }];
    case "tool_use":
      return [{ call: value.name, values: JSON.stringify(value.input) }];
    case "tool_result":
      return partsOf(value.content);
    case "function_call_output":
      return partsOf(value.output);
    case "thinking":
      return reasoning(value.thinking);
    case "reasoning":
    case "redacted_thinking":
      return reasoning(value.summary?.map((part) => part.text).join("\n\n") || "Encrypted reasoning");
    case "message":
    case undefined:
      return [...reasoning(value.reasoning_content ?? value.reasoning), ...partsOf([value.content, value.tool_calls])];
    default:
      return [{ text: JSON.stringify(value) }];
  }
}

function describePart({ text, isReasoning, call, values, image }) {
  if (image) return h("canvas", { role: "img", "aria-label": "An image", oncreate: (canvas) => paint(canvas, image) });
  if (call) return h(".called", h("b", call), callArguments(values));
  return isReasoning ? h("p.reasoning", text) : h("pre", text);
}

/** The content security policy allows no `data:` URL, so an image is decoded onto a canvas. */
async function paint(canvas, base64) {
  const bitmap = await createImageBitmap(new Blob([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))]));
  Object.assign(canvas, { width: bitmap.width, height: bitmap.height });
  canvas.getContext("2d").drawImage(bitmap, 0, 0);
}
