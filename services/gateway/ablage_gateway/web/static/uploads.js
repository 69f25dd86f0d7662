// Sends files, and shows in the tray how far each has come.

import { all, on, one, parse, problemIn } from "./dom.js";
import { onFiles } from "./dropping.js";
import { refresh } from "./navigation.js";

// Browsers open six connections to a host, and pages and previews need some.
const AT_ONCE = 3;
// The work for a larger drop queues behind that for single uploads.
const BULK_FROM = 11;
const WATCHED_AT_ONCE = 40;
const PAUSE = 600;

const tray = one("#tray");
const waiting = [];
// The rows of documents on their way through the stages. They take turns at being asked about.
const watched = [];
const jobs = new WeakMap();
let sending = 0;
let watching = false;
let changed = false;

function take(files) {
  one("details", tray).open = true;
  for (const { file, path } of files) {
    const row = one("template", tray).content.firstElementChild.cloneNode(true);
    one("a", row).textContent = file.name;
    jobs.set(row, { file, path, bulk: files.length >= BULK_FROM });
    one("ol", tray).append(row);
    enqueue(row);
  }
  proceed();
}

function enqueue(row) {
  draw(row, "waiting", tray.dataset.waiting, 0);
  // A letter that is needed now does not wait for a whole folder.
  waiting[jobs.get(row).bulk ? "push" : "unshift"](row);
}

function proceed() {
  while (sending < AT_ONCE && waiting.length) {
    sending += 1;
    send(waiting.shift()).finally(() => {
      sending -= 1;
      proceed();
    });
  }
  tally();
  if (!watching) watch();
}

async function send(row) {
  const { file, path, bulk } = jobs.get(row);
  const body = new FormData();
  body.append("cover", JSON.stringify({ bulk }));
  body.append("file", file);
  draw(row, "sending", tray.dataset.sending, 0);

  // fetch cannot tell how much it has sent.
  const request = new XMLHttpRequest();
  request.open("POST", "/upload");
  request.setRequestHeader("X-CSRF-Token", document.body.dataset.csrf);
  request.setRequestHeader("X-Path-In-Folder", encodeURIComponent(path));
  request.upload.onprogress = ({ loaded, total }) => (one("progress", row).value = loaded / total);
  await new Promise((resolve) => {
    request.onloadend = resolve;
    request.send(body);
  });

  if (request.status === 200 && request.getResponseHeader("Content-Type") === "application/json") {
    update(row, JSON.parse(request.responseText));
    if (row.dataset.state === "processing") watched.push(row);
  } else {
    draw(row, "failed", problemIn(parse(request.responseText)), 0);
    one("button", row).hidden = [400, 413, 415].includes(request.status);
  }
}

function update(row, { id, state, text, steps }) {
  if (state === "clutter") return row.remove();
  changed ||= state !== row.dataset.state;
  row.dataset.id = id;
  one("a", row).setAttribute("href", `/documents/${id}`);
  draw(row, state, text, steps + 1);
}

function draw(row, state, text, steps) {
  row.dataset.state = state;
  one(".state", row).textContent = text;
  one("progress", row).value = steps;
  one("button", row).hidden = true;
}

function tally() {
  const counts = {};
  for (const { dataset } of all("li", tray)) {
    const kind = ["waiting", "sending", "processing"].includes(dataset.state) ? "open" : dataset.state;
    counts[kind] = (counts[kind] ?? 0) + 1;
  }
  for (const part of all("[data-tally]", tray)) {
    part.hidden = !counts[part.dataset.tally];
    one("b", part).textContent = counts[part.dataset.tally] ?? "";
  }
  one("[data-close]", tray).disabled = sending > 0;
  tray.hidden = !one("li", tray);
}

async function watch() {
  watching = true;
  while (sending || watched.length || changed) {
    await new Promise((resolve) => setTimeout(resolve, PAUSE));
    const rows = watched.splice(0, WATCHED_AT_ONCE);
    const query = new URLSearchParams(rows.map((row) => ["id", row.dataset.id]));
    const answers = rows.length ? await fetch(`/progress?${query}`).then((response) => response.json()).catch(() => []) : [];
    for (const answer of answers) update(rows.find((row) => row.dataset.id === answer.id), answer);
    watched.push(...rows.filter((row) => row.isConnected && row.dataset.state === "processing"));
    tally();
    const stale = changed && one("main.search");
    changed = false;
    if (stale) await refresh();
  }
  watching = false;
}

if (tray) {
  onFiles(take);
  on("click", "#tray li button", (button) => {
    enqueue(button.closest("li"));
    proceed();
  });
  on("click", "#tray [data-close]", () => {
    one("ol", tray).replaceChildren();
    tally();
  });
  // Open, it would cover the form.
  document.addEventListener("arrived", () => one("main.document") && (one("details", tray).open = false));
  addEventListener("beforeunload", (event) => sending && event.preventDefault());
}
