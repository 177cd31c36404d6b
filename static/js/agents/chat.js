// The chat: Enter sends, and the view follows a reply unless the person has scrolled away from it.
import { each, on } from "../ui/events.js";

const NEAR_END_PX = 60;
const turns = () => document.getElementById("turns");
const toEnd = (list) => list.scrollTo(0, list.scrollHeight);
let following = true;

each("#turns", toEnd);
on("htmx:beforeSwap", "#turns", (list) => {
  following = list.scrollHeight - list.scrollTop - list.clientHeight < NEAR_END_PX;
});
on("htmx:afterSwap", "#turns", () => following && toEnd(turns()));

// While the agent answers, what is typed waits in the field.
on("htmx:confirm", "#composer", (form, event) => {
  if (event.target === form && document.querySelector("[data-open-turn]")) event.preventDefault();
});
on("keydown", "#composer [name=message]", (field, event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  if (field.value.trim()) field.form.requestSubmit();
}, { capture: true });
on("click", "[data-stop]", (button) => button.form.elements.message.focus());

on("htmx:afterRequest", "[data-then-retry]", (form, { detail }) => {
  if (detail.successful) form.closest(".turn").querySelector("[data-retry]").click();
});
