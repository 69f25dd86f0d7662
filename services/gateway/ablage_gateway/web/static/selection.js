// Choosing several hits.

import { all, on, one } from "./dom.js";

let last;

function count() {
  const output = one("#selection output");
  if (output) output.value = all(".pick :checked").length;
}

function choose(boxes, checked) {
  for (const box of boxes) box.checked = checked;
  count();
}

on("click", ".pick input", (box, event) => {
  const boxes = all(".pick input");
  const [from, to] = [boxes.indexOf(last), boxes.indexOf(box)].sort((a, b) => a - b);
  choose(event.shiftKey && from >= 0 ? boxes.slice(from, to + 1) : [], box.checked);
  last = box;
});
on("click", "[data-select]", (button) => choose(all(".pick input"), button.dataset.select === "all"));
on("sent", "#selection", () => choose(all(".pick input"), false));
document.addEventListener("settled", count);
