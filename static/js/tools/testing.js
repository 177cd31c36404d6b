// Run Test.
import { each, on } from "../ui/events.js";

on("htmx:afterRequest", "[data-allows-host]", (button, event) => {
  if (!event.detail.successful) return;
  button.replaceWith("Allowed. Run the test again.");
  document.querySelector("[data-ctrl-enter]")?.focus();
});

on("htmx:beforeSend", "button[hx-target='#test-result']", () => {
  for (const mark of document.querySelectorAll("#test-input .errorlist")) mark.remove();
  for (const field of document.querySelectorAll("#test-input [aria-invalid]")) field.ariaInvalid = null;
});

// On a narrow screen the result is below the form.
on("htmx:afterSwap", "#test-result", (result, event) => {
  if (event.target === result && result.getBoundingClientRect().top > innerHeight - 120) result.scrollIntoView();
});

// A poll that is answered after Cancel or a new test has replaced it is out of date.
each("#test-result [hx-trigger]", (poll) => {
  poll.addEventListener("htmx:beforeOnLoad", (event) => poll.isConnected || event.preventDefault());
});
