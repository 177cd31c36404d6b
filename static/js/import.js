// Keeps the Import button's count true. It counts ticked rows that a search has hidden, too.
import { on } from "./ui/events.js";

function showCount() {
  const button = document.querySelector("[data-import-count]");
  const count = document.querySelectorAll("[name=chosen]:checked").length;
  if (!button) return;
  button.textContent = `Import ${count.toLocaleString("en")} tool${count === 1 ? "" : "s"}`;
  button.disabled = count === 0;
}

// After the handler of "tick all", whichever script was loaded first.
on("change", "#import", () => setTimeout(showCount));
addEventListener("pageshow", showCount);
