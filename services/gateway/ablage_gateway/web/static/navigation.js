// Links and forms fetch their page and show it in place. So uploads go on while one browses, and a form that could
// not be sent keeps what was typed.

import { on, one, parse, problemIn } from "./dom.js";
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
const isOurs = (page) => page.body.dataset.shell === document.body.dataset.shell;

export function start() {
  adopt(document.body);
  arrive(location.href, document, { replace: true });
  document.dispatchEvent(new Event("settled"));
}

async function load(url, options) {
  const response = await fetch(url, { ...options, headers: { Accept: "text/html" } });
  return { response, page: parse(await response.text()) };
}

function interrupt() {
  clearTimeout(timer);
  loading.abort();
  loading = new AbortController();
  return loading.signal;
}

// `scroll` is where to end up. Without it, a new page starts at its top and the same page stays where it is.
export async function visit(url, { replace = false, typing = false, scroll } = {}) {
  const signal = interrupt();
  try {
    const { response, page } = await load(url, { signal });
    const same = isOurs(page) && isSamePage(page);
    if (!same && !mayLeave()) return history.replaceState(history.state, "", shownAddress);
    if (!same && one("[data-unsaved]")) release(one("[data-unsaved]"));
    if (!isOurs(page)) return location.assign(url);
    if (!replace) history.replaceState({ scroll: scrollY }, "");
    if (!typing) one("#q").value = one("#q", page).value;
    show(page);
    arrive(response.url, page, { replace });
    if (!same || scroll !== undefined) scrollTo(0, scroll ?? 0);
    if (!same && !typing) one("main").focus({ preventScroll: true });
  } catch (error) {
    if (!signal.aborted) toast(problemIn(null), { bad: true });
  }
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
  const answer = document.hidden ? null : await load(address, { signal }).catch(() => null);
  if (signal.aborted || address !== shownAddress) return;
  if (answer?.response.ok && !one("form[aria-busy]")) {
    if (isOurs(answer.page) && (isSamePage(answer.page) || !one("[data-unsaved]"))) show(answer.page, { unasked: true });
    else if (answer.response.redirected && !one("[data-unsaved]")) location.reload();
  }
  watch(pause);
}

// The form that the open question is about.
let asking;

async function send(form, submitter) {
  const dialog = one("#question");
  const origin = dialog.contains(form) ? asking : form;
  const url = submitter?.getAttribute("formaction") ?? form.getAttribute("action");
  if (form.ariaBusy || (/trash|signout/.test(url) && !form.matches("[data-edit]") && !mayLeave())) return;
  const body = new URLSearchParams(new FormData(form, submitter));
  // The session may have been renewed in another tab.
  body.set("csrf", document.body.dataset.csrf);
  const signal = interrupt();
  form.ariaBusy = "true";
  const { response, page } = await load(url, { method: "POST", body }).catch(() => ({}));
  form.ariaBusy = null;
  dialog.close();

  if (!page?.body.dataset.shell || one("[data-problem]", page)) {
    toast(problemIn(page), { bad: true });
    if (response?.status === 403) document.body.dataset.csrf = page.body.dataset.csrf ?? document.body.dataset.csrf;
    refresh();
  } else if (one("[data-question]", page)) {
    asking = form;
    dialog.replaceChildren(one(".question", page));
    localise(dialog);
    dialog.showModal();
  } else if (!signal.aborted) {
    release(origin);
    origin.dispatchEvent(new Event("sent", { bubbles: true }));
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
  else visit(addressOf(form));
});

on("click", "a[href^='/']:not([download], [target])", (link, event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  if (link.matches("dialog [data-cancel]")) one("#question").close();
  else visit(link.href, { scroll: "top" in link.dataset ? 0 : undefined });
});

addEventListener("popstate", ({ state }) => {
  if (here() !== shownAddress) visit(location.href, { replace: true, scroll: state?.scroll ?? 0 });
});

addEventListener("beforeunload", (event) => one("[data-unsaved]") && event.preventDefault());
