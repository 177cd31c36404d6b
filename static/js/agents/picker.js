// An agent's list of tools. The server draws each search afresh, so changed rows wait aside, still in the form.
import { each, on } from "../ui/events.js";

const list = document.getElementById("tool-list");
const aside = document.getElementById("tools-aside");
const form = document.getElementById("agent-form");
const box = (row) => row.querySelector("[name=tool]");

function summarise() {
  const note = document.getElementById("unsaved");
  if (!note || !form.matches("[data-unsaved]")) return;
  const rows = [...form.querySelectorAll(".pick[data-changed]")];
  const held = (row) => Boolean(row.querySelector("[name^='was.']"));
  const counts = {
    add: rows.filter((row) => box(row).checked && !held(row)).length,
    remove: rows.filter((row) => !box(row).checked && held(row)).length,
  };
  const parts = Object.entries(counts).filter(([, count]) => count).map(([verb, count]) => `${count} ${count > 1 ? "tools" : "tool"} to ${verb}`);
  note.textContent = ["Unsaved changes", ...parts].join(" · ");
}

function changed(rows) {
  for (const row of rows) row.dataset.changed = "";
  form.dataset.unsaved = "";
  summarise();
}

each("#agent-form", summarise);
on("input", "#agent-form", (_, { target }) => target.form === form && changed([target.closest(".pick")].filter(Boolean)));
on("click", "[data-tick-shown]", (button) => {
  const rows = [...list.querySelectorAll(".pick")].filter((row) => !box(row).disabled);
  for (const row of rows) box(row).checked = Boolean(button.dataset.tickShown);
  changed(rows);
});

list.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.target === list && detail.shouldSwap) aside.append(...list.querySelectorAll(".pick[data-changed]"));
});
list.addEventListener("htmx:afterSwap", ({ target }) => {
  for (const row of target.matches(".pick") ? [target] : target.querySelectorAll(".pick")) {
    const earlier = [...document.querySelectorAll(`#${row.id}`)].find((other) => other !== row);
    if (earlier?.parentElement === aside) row.replaceWith(earlier);
    else if (earlier) row.remove();
  }
});

// "Show all" arrives in slices. Until the last, "Tick shown" would tick only some of what was asked for.
const setLoading = (loading) => form.querySelectorAll("[data-tick-shown]").forEach((button) => (button.disabled = loading));
list.addEventListener("htmx:afterSwap", () => setLoading(Boolean(list.querySelector(".picker-note > .spinner"))));
on("click", "[data-show-all]", (button) => {
  const rows = [...button.closest("section").querySelectorAll("[name=tool]:enabled")];
  (rows.at(-1) ?? list).focus({ preventScroll: true }); // The button is about to go.
}, { capture: true });
on("htmx:afterRequest", ".picker-note:has(.spinner)", (note, { detail }) => {
  if (detail.successful) return;
  note.querySelector(".spinner").hidden = true;
  note.querySelector("button").hidden = false;
});

// The tabs above the form are links, so it is easy to leave it without meaning to.
addEventListener("beforeunload", (event) => {
  if (form.matches("[data-unsaved]") && !form.querySelector(".save-bar [aria-busy]")) event.preventDefault();
});

// The browser cannot point at a wrong value that is out of sight. The server explains those.
form.addEventListener("invalid", ({ target }) => {
  if (target.offsetParent) return;
  form.noValidate = true;
  setTimeout(() => form.requestSubmit(form.querySelector(".save-bar button")));
}, { capture: true });
