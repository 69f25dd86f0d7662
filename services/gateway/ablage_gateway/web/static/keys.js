import { all, isTyping, one } from "./dom.js";

const LINKS = ".hit h2 a";

function move(steps) {
  const links = all(LINKS);
  const at = links.findIndex((link) => link.closest(".hit").contains(document.activeElement));
  const next = at < 0 ? links[0] : at + steps < 0 ? one("#q") : links[Math.min(at + steps, links.length - 1)];
  next?.focus({ preventScroll: true });
  next?.closest(".hit")?.scrollIntoView({ block: "nearest" });
}

function columns() {
  const hits = all(".hit");
  return hits.filter((hit) => hit.offsetTop === hits[0].offsetTop).length;
}

function actionFor({ key, target }) {
  if (target.id === "q") return key === "ArrowDown" && (() => move(1));
  if (isTyping(target) || one("dialog[open]")) return null;
  const hit = target.closest(".hit");
  const anywhere = { "/": () => (one("#q").focus(), one("#q").select()), j: () => move(1), k: () => move(-1) };
  const onHit = {
    ArrowDown: () => move(columns()),
    ArrowUp: () => move(-columns()),
    ArrowRight: () => move(1),
    ArrowLeft: () => move(-1),
    x: () => one(".pick input", hit)?.click(),
  };
  return anywhere[key] ?? (hit && onHit[key]);
}

document.addEventListener("keydown", (event) => {
  const action = !event.ctrlKey && !event.metaKey && !event.altKey && actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
});
