// Files come from a file dialog, the camera, or a drop anywhere on the page. A dropped folder gives all below it.

import { on, one } from "./dom.js";

async function* below(entry) {
  if (entry.isFile) {
    // A file that cannot be opened still gets its row, which then says that it failed.
    const file = await new Promise((resolve) => entry.file(resolve, () => resolve(new File([], entry.name))));
    yield { file, path: entry.fullPath.split("/").slice(2).join("/") };
    return;
  }
  const reader = entry.createReader();
  // Each call gives at most 100 entries.
  for (let batch; (batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length; ) {
    for (const child of batch) yield* below(child);
  }
}

async function dropped({ items }) {
  // The items are gone once the event is over.
  const roots = [...items].filter(({ kind }) => kind === "file").map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  const found = [];
  for (const [entry, file] of roots) {
    if (entry?.isDirectory) for await (const each of below(entry)) found.push(each);
    else found.push({ file, path: "" });
  }
  return found.sort((a, b) => a.path.localeCompare(b.path, undefined, { numeric: true }));
}

export function onFiles(take) {
  on("click", "[data-choose]", (button) => document.getElementById(button.dataset.choose).click());
  on("change", "input[type=file]", (input) => {
    take([...input.files].map((file) => ({ file, path: "" })));
    input.value = "";
  });

  let depth = 0;
  // Browsers offer a picture that is dragged within the page as a file too.
  let own = false;
  addEventListener("dragstart", () => (own = true));
  addEventListener("dragend", () => (own = false));
  for (const [type, change] of Object.entries({ dragenter: 1, dragover: 0, dragleave: -1, drop: -Infinity })) {
    addEventListener(type, async (event) => {
      if (own || !event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      depth = Math.max(depth + change, 0);
      one("#drop").hidden = !depth;
      if (type === "drop") take(await dropped(event.dataTransfer));
    });
  }
}
