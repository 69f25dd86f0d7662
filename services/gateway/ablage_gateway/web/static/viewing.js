// The document and its text, opened at the place that was sought.

import { on, one } from "./dom.js";

// Phones show a PDF only in a tab of its own, so there the preview stays and links to it.
function embed(link) {
  if (!navigator.pdfViewerEnabled || !matchMedia("(min-width: 901px) and (pointer: fine)").matches) return;
  link.replaceWith(Object.assign(document.createElement("iframe"), { src: link.href, title: one("img", link).alt }));
}

on("shown", "*", (root) => {
  if (one("[data-pdf]", root)) embed(one("[data-pdf]", root));
  const wanted = one("[data-wanted] mark", root) ?? one("[data-wanted]", root);
  if (wanted) one(".pages").scrollTop = wanted.offsetTop - (wanted.matches("mark") ? 80 : 16);
});
