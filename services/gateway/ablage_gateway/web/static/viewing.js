// The document and its text, opened at the place that was sought.

import { on, one } from "./dom.js";

// Phones show a PDF only in a tab of its own, so there the preview and the link stay.
export const embedsPdfs = () => navigator.pdfViewerEnabled && matchMedia("(min-width: 901px) and (pointer: fine)").matches;

function embed(link) {
  const frame = Object.assign(document.createElement("iframe"), { src: link.href, title: one("h1").textContent });
  link.parentElement.replaceChildren(frame);
}

on("shown", "*", (root) => {
  if (embedsPdfs() && one("[data-pdf]", root)) embed(one("[data-pdf]", root));
  const wanted = one("[data-wanted] mark", root) ?? one("[data-wanted]", root);
  if (wanted) one(".pages").scrollTop = wanted.offsetTop - (wanted.matches("mark") ? 80 : 16);
});
