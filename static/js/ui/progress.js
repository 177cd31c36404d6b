// The progress of a long htmx request: first of what it uploads, then of the steps that the server counts.
import { fromTemplate } from "./overlays.js";

const POLL_MS = 400; // A request that ends sooner shows nothing.
const pause = () => new Promise((resolve) => setTimeout(resolve, POLL_MS));
const ask = (ticket) => fetch(`/progress?ticket=${ticket}`).then((reply) => reply.json()).catch(() => ({}));

function draw(card, label, done, total, note = `${done?.toLocaleString("en")} of ${total?.toLocaleString("en")} done`) {
  const [title, bar] = [card.querySelector("strong"), card.querySelector("progress")];
  if (title.textContent !== `${label}…`) title.textContent = `${label}…`;
  card.querySelector(".muted").textContent = total ? note : "";
  if (total) Object.assign(bar, { max: total, value: done });
  else bar.removeAttribute("value");
}

document.addEventListener("htmx:beforeSend", async ({ detail: { elt, xhr } }) => {
  const label = elt.dataset.progress;
  if (!label) return;
  const ticket = crypto.getRandomValues(new Uint32Array(2)).join("-");
  const card = fromTemplate("progress-card");
  const underWay = () => xhr.readyState !== xhr.DONE && xhr.readyState !== xhr.UNSENT;
  xhr.setRequestHeader("Hive-Progress", ticket);
  xhr.upload.addEventListener("progress", ({ loaded, total }) => {
    if (loaded < total) draw(card, "Uploading", loaded, total, `${Math.floor((100 * loaded) / total)}%`);
    else draw(card, label);
  });
  xhr.addEventListener("loadend", () => card.remove());
  draw(card, label);

  await pause();
  if (underWay()) document.getElementById("toasts").append(card);
  while (underWay()) {
    const report = await ask(ticket);
    if (report.total) draw(card, report.label, report.done, report.total);
    await pause();
  }
});
