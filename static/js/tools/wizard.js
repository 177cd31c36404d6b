// The parameter builder's rows, and keeping the draft. The server turns the rows into a schema.
import { on } from "../ui/events.js";

const form = document.getElementById("step");
const autosave = form.querySelector("[data-autosave]");
const state = document.getElementById("draft-state");
const edited = () => form.dispatchEvent(new Event("input"));

on("click", "[data-add-parameter]", (button) => {
  const group = button.closest("[data-parameters]");
  const key = `n${crypto.getRandomValues(new Uint32Array(1))[0]}`;
  const markup = document.getElementById("blank-parameter").innerHTML;
  const list = group.querySelector(".parameter-list");
  list.insertAdjacentHTML("beforeend", markup.replaceAll("KEY", key).replace("PARENT", group.dataset.parameters));
  list.lastElementChild.querySelector(".name input").focus();
});

on("click", "[data-remove-parameter]", (button) => {
  const row = button.closest(".parameter");
  row.closest("[data-parameters]").querySelector(":scope > [data-add-parameter]").focus();
  row.remove();
  edited();
});

on("click", "[data-move]", (button) => {
  const row = button.closest(".parameter");
  // The neighbour moves, so that the button keeps the focus.
  if (button.dataset.move === "up") row.after(row.previousElementSibling ?? "");
  else row.before(row.nextElementSibling ?? "");
  edited();
});

on("change", "[data-sets]", (select) => (select.closest(".parameter").dataset[select.dataset.sets] = select.value));
on("change", "[data-rows]", (rows, event) => event.target === rows && edited());

let unsent = false;
form.addEventListener("input", () => {
  unsent = true;
  state.textContent = "";
});
autosave.addEventListener("htmx:beforeSend", () => (unsent = false));
autosave.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.successful) state.textContent = "Draft kept";
  else unsent = true;
});
addEventListener("beforeunload", () => unsent && navigator.sendBeacon(autosave.getAttribute("hx-post"), new FormData(form)));
// A page that the browser kept for Back may be older than the draft.
addEventListener("pageshow", (event) => event.persisted && location.reload());
