// Copy buttons, shortcuts, filters, tabs and other small controls.
import { each, on } from "./events.js";
import { toast } from "./overlays.js";

on("click", "[data-copy]", async (button) => {
  const source = button.dataset.copyFrom ? document.querySelector(button.dataset.copyFrom) : button.parentElement.querySelector("code");
  const text = button.dataset.copy || (source.value ?? source.textContent);
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // Browsers offer the clipboard only over HTTPS and on loopback.
    const holder = Object.assign(document.createElement("textarea"), { value: text, className: "sr-only" });
    button.after(holder);
    holder.select();
    const copied = document.execCommand("copy");
    holder.remove();
    button.focus();
    if (!copied) return toast("The browser refused to copy. Select the text and copy it.", "error");
  }
  const said = Object.assign(document.createElement("span"), { className: "sr-only", textContent: "Copied" });
  document.getElementById("toasts").append(said);
  button.classList.add("copied");
  setTimeout(() => {
    said.remove();
    button.classList.remove("copied");
  }, 1500);
});

// Text that is cut short shows in full under the pointer.
on("pointerover", ".truncate:not([title])", (element) => {
  if (element.scrollWidth <= element.clientWidth) return;
  element.title = element.innerText;
  element.addEventListener("pointerleave", () => element.removeAttribute("title"), { once: true });
});

on("click", "[data-back]", () => history.back());
on("change", "[data-autosubmit]", (element) => element.closest("form").requestSubmit());

on("click", "tr:has(.row-link)", (row, event) => {
  if (event.target.closest("a, button, input, select, label, details, dialog") || String(getSelection())) return;
  const link = row.querySelector(".row-link");
  if (event.ctrlKey || event.metaKey) open(link.href);
  else link.click();
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.defaultPrevented || event.target.closest("a")) return;
  const form = event.target.closest("form");
  const visible = (selector) => [...(form ?? document).querySelectorAll(selector)].find((button) => button.offsetParent);
  const button = visible("[data-ctrl-enter]") ?? (form && visible("button.primary"));
  if (!button && !form) return;
  event.preventDefault();
  if (button) button.click();
  else form.requestSubmit();
});

function filter(input) {
  const list = document.querySelector(input.dataset.filter);
  const words = input.value.toLowerCase().split(/\s+/);
  const hasMatch = (element) => Boolean(element.querySelector("[data-filter-item]:not([hidden])"));
  for (const item of list.querySelectorAll("[data-filter-item]")) {
    const text = (item.dataset.filterItem || item.textContent).toLowerCase();
    item.hidden = !words.every((word) => text.includes(word));
  }
  for (const group of list.querySelectorAll("[data-filter-group]")) group.hidden = !hasMatch(group);
  for (const note of list.querySelectorAll("[data-filter-empty]")) note.hidden = hasMatch(list);
}
on("input", "[data-filter]", filter);
on("keydown", "[data-filter]", (_, event) => event.key === "Enter" && !event.ctrlKey && !event.metaKey && event.preventDefault());

on("change", "[data-check-all]", (master) => {
  for (const box of document.getElementsByName(master.dataset.checkAll)) {
    if (!box.disabled && !box.closest("[hidden]")) box.checked = master.checked;
  }
});

function showWhen(element) {
  const [name, values] = element.dataset.showWhen.split("=");
  const chosen = new FormData(element.closest("form")).getAll(name);
  element.hidden = !chosen.some((value) => (values === undefined ? value : values.split(",").includes(value)));
}
each("[data-show-when]", showWhen);
on("change", "form", (form) => form.querySelectorAll("[data-show-when]").forEach(showWhen));

const panelOf = (tab) => tab.getAttribute("aria-controls");

function selectTab(chosen) {
  for (const tab of chosen.parentElement.querySelectorAll("[role=tab]")) {
    tab.ariaSelected = tab === chosen;
    tab.tabIndex = tab === chosen ? 0 : -1;
    document.getElementById(panelOf(tab)).hidden = tab !== chosen;
  }
}

// A choice outlasts a swap that draws the tabs again.
const chosenPanels = new Set();
each("[data-tabs]", (list) => {
  const tabs = [...list.querySelectorAll("[role=tab]")];
  selectTab(list.querySelector("[aria-selected=true]") ?? tabs.find((tab) => chosenPanels.has(panelOf(tab))) ?? tabs[0]);
});
on("click", "[data-tabs] [role=tab]", (tab) => {
  for (const other of tab.parentElement.children) chosenPanels.delete(panelOf(other));
  chosenPanels.add(panelOf(tab));
  selectTab(tab);
});
on("keydown", "[data-tabs] [role=tab]", (tab, event) => {
  const next = { ArrowRight: tab.nextElementSibling, ArrowLeft: tab.previousElementSibling }[event.key];
  next?.focus();
  next?.click();
});

// A table scrolls sideways, by keyboard too, only if it must. Otherwise its header sticks to the window.
const tables = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    const wrap = target.closest(".table-wrap");
    if (!target.isConnected) tables.unobserve(target);
    else if (wrap.classList.toggle("fits", wrap.firstElementChild.offsetWidth <= wrap.clientWidth + 1)) wrap.removeAttribute("tabindex");
    else wrap.tabIndex = 0;
  }
});
each(".table-wrap, .table-wrap > table", (element) => tables.observe(element));

each(":is(.settings > .nav, .tabs) > [aria-current]", (link) => {
  const bar = link.parentElement;
  bar.scrollLeft = link.offsetLeft - bar.clientWidth / 2 + link.offsetWidth / 2;
});
each("form:has([aria-invalid=true])", (form) => {
  if (document.activeElement === document.body) form.querySelector("[aria-invalid=true]").focus();
});
