// tools.widgets.CodeEditor. A script that sets the textarea's value then dispatches `input` on it.
import { each } from "../ui/events.js";
import { tokenize } from "./tokens.js";

const MAX_COLOURED_CHARACTERS = 100_000;

function drawLine(tokens, key) {
  const line = document.createElement("div");
  line.key = key;
  for (const [kind, text] of tokens) {
    line.append(kind ? Object.assign(document.createElement("span"), { className: `token-${kind}`, textContent: text }) : text);
  }
  return line;
}

function draw(field, view) {
  const code = field.value;
  const lines = code.length > MAX_COLOURED_CHARACTERS ? code.split("\n").map((text) => [["", text]]) : tokenize(code, field.dataset.language);
  const drawn = [...view.children];
  lines.forEach((tokens, index) => {
    const key = JSON.stringify(tokens);
    if (!drawn[index]) view.append(drawLine(tokens, key));
    else if (drawn[index].key !== key) drawn[index].replaceWith(drawLine(tokens, key));
  });
  for (const line of drawn.slice(lines.length)) line.remove();
}

// execCommand is the only way to edit that keeps the browser's undo.
const type = (text) => document.execCommand(text ? "insertText" : "delete", false, text);
const lineStart = (field) => field.value.slice(0, field.selectionStart).lastIndexOf("\n") + 1;

function indent(field, unit, outward) {
  const { value, selectionStart, selectionEnd } = field;
  if (!outward && selectionStart === selectionEnd) return type(unit);
  const start = lineStart(field);
  const lineEnd = value.indexOf("\n", Math.max(selectionEnd - 1, selectionStart));
  const block = value.slice(start, lineEnd < 0 ? undefined : lineEnd);
  const shifted = outward ? block.replace(new RegExp(`^(\t| {1,${unit.length}})`, "gm"), "") : block.replace(/^(?=.)/gm, unit);
  if (shifted === block) return;
  field.setSelectionRange(start, start + block.length);
  type(shifted);
  if (selectionStart !== selectionEnd) field.setSelectionRange(start, start + shifted.length);
}

function breakLine(field, unit) {
  const before = field.value.slice(lineStart(field), field.selectionStart);
  type(`\n${/^[ \t]*/.exec(before)[0]}${/[{[(:]\s*$/.test(before) ? unit : ""}`);
}

each(".editor textarea", (field) => {
  if (field.previousElementSibling) return;
  const view = Object.assign(document.createElement("pre"), { ariaHidden: "true" });
  const hint = field.closest(".editor").querySelector(".editor-hint");
  const unit = field.dataset.language === "python" ? "    " : "  ";
  field.before(view);
  draw(field, view);
  const faulty = /\bline (\d+)/i.exec(document.getElementById(`${field.id}_error`)?.textContent)?.[1];
  view.children[faulty - 1]?.classList.add("at-fault");

  // Someone who only tabs through the form is never caught here.
  let editing = false;
  const setEditing = (value) => {
    if (value !== editing) hint.textContent = value ? "Tab indents. Press Esc, then Tab, to move on." : "";
    editing = value;
  };
  field.addEventListener("pointerdown", () => setEditing(true));
  field.addEventListener("blur", () => setEditing(false));
  field.addEventListener("input", (event) => {
    draw(field, view);
    if (event.isTrusted) setEditing(true);
  });
  field.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || field.readOnly) return;
    if (event.key === "Escape" && editing) setEditing(false);
    else if (event.key === "Tab" && editing) indent(field, unit, event.shiftKey);
    else if (event.key === "Enter") breakLine(field, unit);
    else return;
    event.preventDefault();
  });
});
