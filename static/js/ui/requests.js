// How forms and htmx talk to the server. Neither a lost connection nor an expired sign-in leaves the
// page, so what was typed stays where it is, and nothing is stored in the browser.
import { on } from "./events.js";
import { confirm, fromTemplate, showOnce, toast } from "./overlays.js";

const RECONNECT_MS = 3000;
const workspace = document.body.dataset.workspace;
// Signing in changes the token, so the cookie is newer than the page.
const csrfToken = () => document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1];
const polls = (element) => /\bevery\b/.test(element.getAttribute("hx-trigger") ?? "");

let offlineNotice = null;

/** Resolves to `{signed_in}`, or to null when Hive cannot be reached. */
async function session() {
  try {
    return await (await fetch("/session", { signal: AbortSignal.timeout(15000) })).json();
  } catch {
    return null;
  }
}

async function connectionLost() {
  if (offlineNotice) return;
  offlineNotice = fromTemplate("offline-notice");
  (document.querySelector("dialog[open]") ?? document.body).append(offlineNotice);
  do await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
  while (!(await session()));
  offlineNotice.remove();
  offlineNotice = null;
}

function signedOut() {
  if (!document.getElementById("signed-out-title")) showOnce(fromTemplate("signed-out-dialog"));
}

function setBusy(button, busy) {
  if (button?.matches(".btn")) button.ariaBusy = busy || null;
}

// Plain forms

const cleared = new WeakSet();
const sending = new WeakSet();

function setHidden(form, name, value) {
  if (!value) return;
  const input = form.querySelector(`input[name=${name}]`) ?? form.appendChild(document.createElement("input"));
  Object.assign(input, { type: "hidden", name, value });
}

async function canSend() {
  const state = await session();
  if (!state) connectionLost();
  else if (workspace && !state.signed_in) signedOut();
  else return true;
  return false;
}

on("submit", "form", async (form, event) => {
  const button = event.submitter;
  const method = button?.getAttribute("formmethod") ?? form.getAttribute("method");
  if (event.defaultPrevented || method?.toLowerCase() !== "post") return;

  const question = button?.dataset.confirm ?? form.dataset.confirm;
  const hasTyping = form.querySelector("textarea, input:not([type=hidden])");
  if (sending.has(form)) return event.preventDefault();
  if (!cleared.has(form) && (question || hasTyping)) {
    event.preventDefault();
    if (question && !(await confirm(question, button))) return;
    sending.add(form);
    setBusy(button, true);
    const ready = !hasTyping || (await canSend());
    sending.delete(form);
    setBusy(button, false);
    if (!ready) return;
    cleared.add(form);
    form.requestSubmit(button);
    cleared.delete(form);
    return;
  }
  setHidden(form, "csrfmiddlewaretoken", csrfToken());
  setHidden(form, "page_workspace", workspace);
  if (form.matches("[data-download]") || button?.matches("[data-download]")) return;
  setBusy(button, true);
  // A double click must not send twice, but a request that the person stopped may be sent again.
  sending.add(form);
  setTimeout(() => sending.delete(form), 2000);
});

// htmx

htmx.config.responseHandling = [
  { code: "204", swap: false },
  { code: "[23]..", swap: true },
  { code: "400|409|413|422|429", swap: true },
  { code: "...", swap: false, error: true },
];

document.addEventListener("htmx:confirm", async (event) => {
  const { elt, question, issueRequest, triggeringEvent } = event.detail;
  if (polls(elt) && (document.hidden || offlineNotice)) event.preventDefault();
  else if (question) {
    event.preventDefault();
    if (await confirm(question, triggeringEvent?.submitter ?? elt)) issueRequest(true);
  }
});

document.addEventListener("htmx:configRequest", ({ detail }) => {
  detail.headers["X-CSRFToken"] = csrfToken();
  detail.formData.delete("csrfmiddlewaretoken");
  if (workspace) detail.headers["Hive-Workspace"] = workspace;
});

let underWay = 0;
document.addEventListener("htmx:beforeSend", ({ detail }) => {
  if (polls(detail.elt)) return;
  const button = detail.requestConfig.triggeringEvent?.submitter ?? detail.elt;
  const track = (change) => {
    underWay += change;
    document.documentElement.classList.toggle("loading", underWay > 0);
    setBusy(button, change > 0);
  };
  track(1);
  // A button stays busy until the next page arrives, so that it is not pressed twice.
  detail.xhr.addEventListener("loadend", () => detail.xhr.getResponseHeader("HX-Redirect") || track(-1));
});
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return;
  underWay = 0;
  document.documentElement.classList.remove("loading");
  document.querySelectorAll(".btn[aria-busy]").forEach((button) => setBusy(button, false));
});
on("click", ".btn[aria-busy]", (_, event) => {
  event.preventDefault();
  event.stopPropagation();
}, { capture: true });

document.addEventListener("htmx:sendError", connectionLost);
document.addEventListener("htmx:responseError", ({ detail: { xhr, elt } }) => {
  if (xhr.getResponseHeader("HX-Trigger")) return;
  if (xhr.status > 501) connectionLost();
  else if (polls(elt)) return;
  else if (xhr.status === 401) signedOut();
  else toast(`That did not work (error ${xhr.status}). What you typed is still here, so try again.`, "error");
});
