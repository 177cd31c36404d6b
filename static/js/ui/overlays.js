// Toasts, dialogs and menus.
import { each, on } from "./events.js";

const TOAST_MS = 6000;

export function fromTemplate(id) {
  return document.getElementById(id).content.firstElementChild.cloneNode(true);
}

function fadeLater(element) {
  if (element.matches(".ok")) setTimeout(() => element.remove(), TOAST_MS);
}

/** `level` is success, info, warning or error. Only a success goes away by itself. */
export function toast(message, level = "success") {
  const toasts = document.getElementById("toasts");
  const element = fromTemplate(`toast-${level}`);
  element.querySelector("span").textContent = message;
  [...toasts.children].find((shown) => shown.isEqualNode(element))?.remove();
  toasts.append(element);
  fadeLater(element);
}

each(".toast", fadeLater);
on("click", "[data-dismiss]", (button) => button.parentElement.remove());
document.addEventListener("toasts", (event) => {
  // A toast would be hidden behind an open dialog, so an error goes inside it.
  const dialog = document.querySelector("dialog[open]");
  for (const { message, level } of event.detail.items) {
    if (dialog && level === "error") {
      dialog.querySelector(":scope > .notice")?.remove();
      dialog.append(Object.assign(document.createElement("p"), { className: "notice failed mt-4", role: "alert", textContent: message }));
    } else toast(message, level);
  }
});

/** Resolves to the value of the button that closed the dialog. */
export function showOnce(dialog) {
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => {
    dialog.remove();
    resolve(dialog.returnValue);
  }));
}

/** The text up to the first question mark is the title. The dialog's button takes after `button`. */
export async function confirm(text, button) {
  const dialog = fromTemplate("confirm-dialog");
  const cut = text.indexOf("?") + 1 || text.length;
  dialog.querySelector("h2").textContent = text.slice(0, cut);
  dialog.querySelector("p").textContent = text.slice(cut).trim();
  const yes = dialog.querySelector("[value=yes]");
  const label = button?.matches("button, a") && button.textContent.trim();
  yes.textContent = button?.dataset.confirmLabel || label || "Confirm";
  yes.classList.toggle("danger", Boolean(button?.matches(".danger")));
  return (await showOnce(dialog)) === "yes";
}

on("click", "[data-dialog]", (button, event) => {
  event.preventDefault();
  document.querySelector(button.dataset.dialog).showModal();
});
on("click", "[data-close]", (button) => button.closest("dialog")?.close());
each("dialog[data-open]", (dialog) => dialog.open || dialog.showModal());

const openMenus = () => document.querySelectorAll("details.menu[open]");

// Menus are fixed to the window, so that a scrolling table cannot clip them.
function place(menu) {
  const items = menu.querySelector(".menu-items");
  const anchor = menu.querySelector("summary").getBoundingClientRect();
  const { offsetWidth: width, offsetHeight: height } = items;
  const left = anchor.left > innerWidth / 2 ? anchor.right - width : anchor.left;
  const top = anchor.bottom + height + 12 > innerHeight ? anchor.top - height - 4 : anchor.bottom + 4;
  items.style.left = `${Math.max(8, Math.min(left, innerWidth - width - 8))}px`;
  items.style.top = `${Math.max(8, top)}px`;
}

on("click", "details.menu > summary", (summary, event) => {
  event.preventDefault();
  if (summary.parentElement.toggleAttribute("open")) place(summary.parentElement);
});
document.addEventListener("scroll", () => openMenus().forEach(place), true);
document.addEventListener("click", (event) => {
  for (const menu of openMenus()) {
    if (!menu.contains(event.target) || event.target.closest(".menu-items :is(a, button)")) menu.open = false;
  }
});
document.addEventListener("focusin", (event) => {
  for (const menu of openMenus()) if (!menu.contains(event.target) && event.target.matches(":focus-visible")) menu.open = false;
});
on("keydown", "details.menu[open]", (menu, event) => {
  const items = [...menu.querySelectorAll(".menu-items :is(a, button)")];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) {
    items.at((items.indexOf(document.activeElement) + step) % items.length)?.focus();
  } else if (event.key === "Escape") {
    menu.open = false;
    menu.querySelector("summary").focus();
  } else return;
  event.preventDefault();
});
