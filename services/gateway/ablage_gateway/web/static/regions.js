// Puts a fetched page in the place of the one shown. Where both are the same page, only those of its [data-live]
// regions are exchanged that differ, so that a PDF stays open, and typing and selections stay as they are.

import { all, isTyping, one } from "./dom.js";
import { localise } from "./formats.js";
import { embedsPdfs } from "./viewing.js";

// Each region as the server sent it.
const sources = new WeakMap();
// An open PDF is not loaded again just because the preview that it hides has arrived.
const sourceOf = (region) => (embedsPdfs() && one(":scope > [data-pdf]", region)?.getAttribute("href")) || region.outerHTML;

export function isSamePage(page) {
  const [shown, fetched] = [document, page].map((each) => one("main", each).dataset.page);
  return shown !== undefined && shown === fetched;
}

export function adopt(root) {
  for (const region of [root, ...all("[data-live]", root)]) sources.set(region, sourceOf(region));
  localise(root);
  root.dispatchEvent(new Event("shown", { bubbles: true }));
}

// The next page replaces this element's region, whatever it holds.
export function release(element) {
  delete element.dataset.unsaved;
  sources.delete(element.closest("[data-live]"));
}

export function show(page, { unasked = false } = {}) {
  const focused = document.activeElement;
  const picked = all(".pick :checked");
  if (!isSamePage(page)) exchange(one("main"), one("main", page));
  else one("main").toggleAttribute("data-busy", "busy" in one("main", page).dataset);

  for (const region of all("[data-live]")) {
    // A form's `id` property gives its field of that name.
    const fresh = page.getElementById(region.getAttribute("id"));
    if (!fresh || sources.get(region) === sourceOf(fresh) || one("[data-unsaved]", region)) continue;
    const inUse = (region.contains(focused) && isTyping(focused)) || one(".menu[open]", region);
    // A date searches at each digit, and would lose its cursor.
    if (!(unasked && inUse) && !one("[type=date][form=search]:focus", region)) exchange(region, fresh);
  }

  document.title = page.title;
  for (const { id } of picked) document.getElementById(id)?.toggleAttribute("checked", true);
  if (!focused.isConnected && focused.id) document.getElementById(focused.id)?.focus({ preventScroll: true });
  document.dispatchEvent(new Event("settled"));
}

function exchange(old, fresh) {
  old.replaceWith(fresh);
  adopt(fresh);
}
