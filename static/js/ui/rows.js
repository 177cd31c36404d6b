// Rows of inputs named `FIELD-N-…`, such as a request's headers.
import { on } from "./events.js";

const blank = (row) => row.querySelectorAll("input").forEach((input) => (input.value = ""));

on("click", "[data-add-row]", (button) => {
  const last = [...button.closest("[data-rows]").querySelectorAll("[data-row]")].at(-1);
  const row = last.cloneNode(true);
  blank(row);
  for (const input of row.querySelectorAll("input")) {
    input.name = input.name.replace(/-(\d+)-/, (_, number) => `-${Number(number) + 1}-`);
  }
  last.after(row);
  row.querySelector("input").focus();
});

on("click", "[data-remove-row]", (button) => {
  const rows = button.closest("[data-rows]");
  const row = button.closest("[data-row]");
  if (rows.querySelectorAll("[data-row]").length > 1) row.remove();
  else blank(row);
  rows.querySelector("[data-add-row]").focus();
  rows.dispatchEvent(new Event("change", { bubbles: true }));
});
