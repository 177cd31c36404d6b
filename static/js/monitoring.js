// Live figures, the charts' tooltip, the log's filters and the pane that shows one call.
import { each, on } from "./ui/events.js";

// A refresh waits while someone is in the middle of something, and keeps their place.

const STOPS = "a[href], button, summary";
const lastReply = new WeakMap();

on("htmx:beforeSwap", "[data-live]", (region, { target, detail }) => {
  if (target !== region || !detail.shouldSwap) return;
  const reply = detail.serverResponse.replace(/csrfmiddlewaretoken" value="\w+/g, "");
  const selecting = !getSelection().isCollapsed && region.contains(getSelection().anchorNode);
  const busy = region.querySelector(":active, .menu[open], [aria-busy]") || document.querySelector("dialog[open]");
  if (reply === lastReply.get(region) || selecting || busy) {
    detail.shouldSwap = false;
    return;
  }
  lastReply.set(region, reply);
  const all = (selector) => [...region.querySelectorAll(selector)];
  const focused = all(STOPS).includes(document.activeElement) ? document.activeElement : null;
  const position = all(STOPS).indexOf(focused);
  const opened = all("details[id][open]").map((details) => details.id);
  const scrolled = all(".table-wrap, .ranking").map((box) => [box.scrollLeft, box.scrollTop]);
  region.addEventListener("htmx:afterSwap", () => {
    for (const id of opened) document.getElementById(id)?.setAttribute("open", "");
    all(".table-wrap, .ranking").forEach((box, at) => scrolled[at] && box.scrollTo(...scrolled[at]));
    if (!focused) return;
    const same = all(STOPS).filter((stop) => stop.href && stop.href === focused.href);
    (same.length === 1 ? same[0] : all(STOPS)[position])?.focus({ preventScroll: true });
  }, { once: true });
});

const tip = Object.assign(document.createElement("div"), { className: "tip", hidden: true, ariaHidden: true });
document.body.append(tip);
document.addEventListener("scroll", () => (tip.hidden = true), { passive: true });
document.addEventListener("pointerover", ({ target }) => {
  const bar = target.closest("[data-tip]");
  tip.hidden = !bar;
  if (!bar) return;
  tip.replaceChildren(...bar.dataset.tip.split("|").map((text) => Object.assign(document.createElement("span"), { textContent: text })));
  const { left, right, top } = bar.getBoundingClientRect();
  const fits = right + 8 + tip.offsetWidth < document.documentElement.clientWidth;
  tip.style.left = `${fits ? right + 8 : Math.max(left - 8 - tip.offsetWidth, 0)}px`;
  tip.style.top = `${top}px`;
});

// Choosing a window replaces exact times, and the other way round. Empty filters stay out of the address.
on("change", "[data-log-filters] [name]", ({ name, form: { elements } }) => {
  if (name === "window") elements.since.value = elements.until.value = "";
  else if (name === "since" || name === "until") elements.window.value = "";
}, { capture: true });
on("formdata", "[data-log-filters]", (_, { formData }) => {
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
});

// The pane has the call's own address, so that it can be copied, and Back closes it.

on("click", "a[data-pane]", (link, event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  htmx.ajax("GET", link.href, { source: link, target: "#modal", swap: "innerHTML" });
});
each("dialog.pane", (pane) => {
  history.pushState({ pane: true }, "", pane.dataset.url);
  pane.addEventListener("close", () => history.state?.pane && history.back());
  pane.addEventListener("click", (event) => event.target === pane && event.offsetX < 0 && pane.close());
});
addEventListener("popstate", ({ state }) => (state?.pane ? location.reload() : document.querySelector("dialog.pane")?.close()));
