// The search box by keyboard: "/" goes to it, the arrows go through its results, and Escape leaves.
import { on } from "./events.js";

document.addEventListener("keydown", (event) => {
  const search = document.getElementById("global-search");
  if (!search || event.key !== "/" || event.ctrlKey || event.metaKey) return;
  if (event.target.closest("input, textarea, select, [contenteditable], dialog")) return;
  event.preventDefault();
  if (!search.offsetParent) document.getElementById("sidebar").showPopover();
  search.focus();
  search.select();
});

document.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step || event.isComposing) return;
  for (const input of document.querySelectorAll("[data-results]")) {
    const stops = [input, ...document.querySelectorAll(`${input.dataset.results} .row-link`)];
    if (!stops.includes(event.target)) continue;
    event.preventDefault();
    stops.at((stops.indexOf(event.target) + step) % stops.length).focus();
  }
});

on("keydown", "#sidebar .search", (_, { key }) => key === "Escape" && document.getElementById("main").focus({ preventScroll: true }));
