// Links and forms fetch their page and show it in place. So uploads go on while one browses, and a form that could
// not be sent keeps what was typed.

import { all, on, one, parse, problemIn } from "./dom.js";
import { localise } from "./formats.js";
import { adopt, isSamePage, release, show } from "./regions.js";
import { toast } from "./toasts.js";

const FIRST_PAUSE = 700;
const LONGEST_PAUSE = 8000;

let loading = new AbortController();
let timer;
let shownAddress;

const here = () => location.pathname + location.search;
const mayLeave = () => !one("[data-unsaved]") || confirm(document.body.dataset.leave);
const contents = (form) => String(new URLSearchParams(new FormData(form)));
const isOurs = (page) => page.body.dataset.shell === document.body.dataset.shell;

export function start() {
  adopt(document.body);
  arrive(location.href, document, { replace: true });
  document.dispatchEvent(new Event("settled"));
}

// Gives neither where no answer came.
async function load(url, options) {
  try {
    const response = await fetch(url, { ...options, headers: { Accept: "text/html" } });
    return { response, page: parse(await response.text()) };
  } catch {
    return {};
  }
}

function interrupt() {
  clearTimeout(timer);
  loading.abort();
  loading = new AbortController();
  return loading.signal;
}

// Without `scroll`, a new page starts at its top and the same page stays where it is. `focus` is an element's id.
export async function visit(url, { replace = false, typing = false, scroll, focus } = {}) {
  const signal = interrupt();
  const { response, page } = await load(url, { signal });
  if (signal.aborted) return;
  if (!response || response.status >= 500) return stay(problemIn(page));
  const same = isOurs(page) && isSamePage(page);
  if (!same && !mayLeave()) return stay();
  if (!same) all("[data-unsaved]").forEach(release);
  if (!isOurs(page)) return location.assign(url);

  if (!replace) history.replaceState({ scroll: scrollY, focus: document.activeElement.id }, "");
  if (!typing) one("#q").value = one("#q", page).value;
  show(page);
  arrive(response.url, page, { replace });
  if (!same || scroll !== undefined) scrollTo(0, scroll ?? 0);
  if (!same && !typing) (document.getElementById(focus) ?? one("main")).focus({ preventScroll: true });
}

function stay(problem) {
  if (problem) toast(problem, { bad: true });
  if (here() !== shownAddress) history.pushState(null, "", shownAddress);
  watch(FIRST_PAUSE);
}

function arrive(url, page, { replace }) {
  const address = new URL(url);
  for (const name of ["done", "n"]) address.searchParams.delete(name);
  history[replace || address.href === location.href ? "replaceState" : "pushState"](null, "", address);
  shownAddress = here();
  if (one(".toast", page)) toast(one(".toast", page).textContent);
  one("#announcement").textContent = one("#total")?.textContent ?? document.title;
  document.dispatchEvent(new Event("arrived"));
  watch(FIRST_PAUSE);
}

function watch(pause) {
  clearTimeout(timer);
  if (one("main[data-busy]")) timer = setTimeout(refresh, pause, Math.min(pause * 1.3, LONGEST_PAUSE));
}

// Brings the page up to date. It gives way to whatever the person does meanwhile.
export async function refresh(pause = FIRST_PAUSE) {
  const { signal } = loading;
  const address = shownAddress;
  const { response, page } = document.hidden ? {} : await load(address, { signal });
  if (signal.aborted || address !== shownAddress) return;
  if (response?.ok && !one("form[aria-busy]")) {
    if (isOurs(page) && (isSamePage(page) || !one("[data-unsaved]"))) show(page, { unasked: true });
    else if (response.redirected && !one("[data-unsaved]")) location.reload();
  }
  watch(pause);
}

// The form that the open question is about.
let asking;

async function send(form, submitter) {
  const dialog = one("#question");
  const origin = dialog.contains(form) ? asking : form;
  const url = submitter?.getAttribute("formaction") ?? form.getAttribute("action");
  if (form.ariaBusy || (["/actions/trash", "/signout"].includes(url) && !mayLeave())) return;
  const body = new URLSearchParams(new FormData(form, submitter));
  body.set("csrf", document.body.dataset.csrf);
  const sent = contents(origin);
  const signal = interrupt();
  form.ariaBusy = "true";
  const { response, page } = await load(url, { method: "POST", body });
  form.ariaBusy = null;
  dialog.close();

  if (!page?.body.dataset.shell || one("[data-problem]", page)) {
    toast(problemIn(page), { bad: true });
    // After a sign-in with another token in another tab, this lets the second try succeed.
    if (page?.body.dataset.csrf) document.body.dataset.csrf = page.body.dataset.csrf;
    refresh();
  } else if (one("[data-question]", page)) {
    asking = form;
    dialog.replaceChildren(one(".question", page));
    localise(dialog);
    dialog.showModal();
    stay();
  } else if (!signal.aborted) {
    // What was typed while the form was on its way stays in it.
    if (contents(origin) === sent) release(origin);
    origin.dispatchEvent(new Event("sent", { bubbles: true }));
    if (!isSamePage(page)) all("[data-unsaved]").forEach(release);
    if (!isOurs(page) && response.redirected) return location.assign(response.url);
    show(page);
    if (response.redirected) arrive(response.url, page, { replace: true });
    one("[data-focus]")?.focus();
  }
}

export function addressOf(form) {
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  return form.getAttribute("action") + (query.size ? `?${query}` : "");
}

on("submit", "form", (form, event) => {
  event.preventDefault();
  if (form.method === "post") send(form, event.submitter);
  else visit(addressOf(form), { typing: form.role === "search" });
});

on("click", "a[href^='/']:not([download], [target])", (link, event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  if (link.matches("dialog [data-cancel]")) one("#question").close();
  else visit(link.href, { scroll: "top" in link.dataset ? 0 : undefined });
});

addEventListener("popstate", ({ state }) => {
  if (here() !== shownAddress) visit(location.href, { replace: true, scroll: 0, ...state });
});

addEventListener("beforeunload", (event) => one("[data-unsaved]") && event.preventDefault());
