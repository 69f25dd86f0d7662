// Search as you type, and the controls that refine a search.

import { on, one } from "./dom.js";
import { addressOf, visit } from "./navigation.js";

const PAUSE = 120;

let timer;
let lastList = "/";

function soon(field) {
  clearTimeout(timer);
  // One entry in the history for a search, not one for each letter.
  const replace = new URLSearchParams(location.search).has(field.name);
  timer = setTimeout(() => visit(addressOf(field.form), { replace, typing: true, scroll: 0 }), PAUSE);
}

on("input", "input[type=search]", (field) => one("[data-unsaved]") || soon(field));
on("change", "[form=search]", soon);
on("click", "a", () => clearTimeout(timer));
on("submit", "#search", () => {
  clearTimeout(timer);
  // A phone's keyboard would cover the hits.
  if (matchMedia("(pointer: coarse)").matches) one("#q").blur();
});

on("click", ".show-filters", () => {
  one("#filters").classList.toggle("open");
  tellFilters();
});

function tellFilters() {
  one(".show-filters")?.setAttribute("aria-expanded", one("#filters").classList.contains("open"));
}

document.addEventListener("arrived", () => location.pathname === "/" && (lastList = `/${location.search}`));
document.addEventListener("settled", () => {
  one("[data-list]")?.setAttribute("href", lastList);
  tellFilters();
});
