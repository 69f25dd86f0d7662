// The form of a document's details.

import { all, on, one } from "./dom.js";
import { visit } from "./navigation.js";
import { release } from "./regions.js";

const touch = (element) => (element.closest("[data-edit]").dataset.unsaved = "");
const copyOf = (template) => template.content.firstElementChild.cloneNode(true);

function addTags(field) {
  for (const name of field.value.split(",").map((name) => name.trim())) {
    const present = all("[name=tags]", field.form).find((box) => box.value.toLowerCase() === name.toLowerCase());
    if (present) present.checked = true;
    else if (name) {
      const chip = copyOf(field.nextElementSibling);
      one("input", chip).value = one("span", chip).textContent = name;
      field.before(chip);
    }
  }
  field.value = "";
}

on("input", "[data-edit]", touch);

on("keydown", "#edit-tags", (field, event) => {
  if (!["Enter", ","].includes(event.key) || !field.value.trim()) return;
  event.preventDefault();
  addTags(field);
});

on("click", "[data-add-row]", (button) => {
  const row = copyOf(button.previousElementSibling);
  button.previousElementSibling.before(row);
  one("input", row).focus();
});

on("click", "[data-remove]", (button) => {
  touch(button);
  button.parentElement.remove();
});

on("click", "[data-take]", (button) => {
  const field = document.getElementById(button.dataset.take);
  field.value = button.value;
  field.focus();
});

on("click", "[data-discard]", (button) => {
  release(button.form);
  visit(location.href, { replace: true });
});
