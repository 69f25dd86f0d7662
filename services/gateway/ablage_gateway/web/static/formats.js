// Dates, amounts and sizes in the reader's locale and time zone.

import { all } from "./dom.js";

const language = document.documentElement.lang;
const locale = navigator.languages.find((name) => name.startsWith(language));
const days = new Intl.DateTimeFormat(locale, { dateStyle: "medium", timeZone: "UTC" });
const moments = new Intl.DateTimeFormat(locale, { dateStyle: "medium", timeStyle: "short" });
const languages = new Intl.DisplayNames(language, { type: "language" });

const BYTES = { megabyte: 1e6, kilobyte: 1e3, byte: 1 };
const SECONDS = { day: 86400, hour: 3600, minute: 60, second: 1 };

function inUnits(value, units) {
  const [unit, size] = Object.entries(units).find(([, size]) => value >= size);
  return (value / size).toLocaleString(locale, { style: "unit", unit, maximumFractionDigits: 1 });
}

// As a string, the amount keeps every digit.
function amount(value, currency) {
  if (Number.isNaN(Number(value))) throw new RangeError(value);
  return new Intl.NumberFormat(locale, { style: "currency", currency, maximumFractionDigits: 6 }).format(value);
}

const FORMATS = {
  time: ({ dateTime }) => (dateTime.includes("T") ? moments : days).format(new Date(dateTime)),
  "[data-currency]": ({ value, dataset }) => amount(value, dataset.currency),
  "[data-bytes]": ({ value }) => inUnits(value, BYTES),
  "[data-seconds]": ({ value }) => inUnits(value, SECONDS),
  "[data-language]": ({ dataset }) => languages.of(dataset.language),
};

export function localise(root) {
  for (const [selector, format] of Object.entries(FORMATS)) {
    for (const element of all(selector, root)) {
      try {
        element.textContent = format(element);
      } catch {
        // A value that a document states in its own way stays as it is.
      }
    }
  }
}
