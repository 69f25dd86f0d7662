// Parts of a page come and go, so every listener sits on the document.

export const one = (selector, root = document) => root.querySelector(selector);
export const all = (selector, root = document) => [...root.querySelectorAll(selector)];

export function on(type, selector, handle, options) {
  const listener = (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  };
  document.addEventListener(type, listener, options);
}

export const isTyping = (element) => element.matches("input:not([type=checkbox]), textarea, select");

// What the server sent is parsed apart from the page, where nothing loads or runs.
export const parse = (html) => new DOMParser().parseFromString(html, "text/html");

// The words of an error page. A proxy's own page, or none at all, has no words of ours.
export function problemIn(page) {
  const words = page ? all("[data-problem] :is(h1, p)", page).map((element) => element.textContent.trim()) : [];
  return words.join(" ") || document.body.dataset.offline;
}
