// Menus, which are <details>, and the names that fields suggest.

import { all, on, one } from "./dom.js";

function close(except) {
  for (const menu of all(".menu[open]")) if (!menu.contains(except)) menu.open = false;
}

document.addEventListener("click", ({ target }) => close(target));
document.addEventListener("submit", () => close(null));
on("keydown", ".menu[open]", (menu, { key }) => {
  if (key !== "Escape") return;
  close(null);
  one("summary", menu).focus();
});
on("toggle", ".menu[open]", (menu) => one("input[list]", menu)?.select(), { capture: true });

// Counting the names of a large archive takes a moment, so it waits until someone is about to type one.
on("focusin", "input[list]", async ({ list }) => {
  const names = await fetch(`/labels/${list.id}/names`).then((response) => response.json()).catch(() => []);
  list.replaceChildren(...names.map((name) => new Option("", name)));
});
