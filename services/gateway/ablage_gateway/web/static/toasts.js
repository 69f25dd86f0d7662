import { on, one } from "./dom.js";

let timer;

export function toast(text, { bad = false } = {}) {
  const note = Object.assign(document.createElement("p"), { className: bad ? "toast bad" : "toast", textContent: text });
  one("#toasts").replaceChildren(note);
  clearTimeout(timer);
  timer = setTimeout(() => note.remove(), bad ? 15000 : 4000);
}

on("click", ".toast", (note) => note.remove());
