"use strict";

function filterAndSort(table, form) {
  const rows = [...table.tBodies[0].rows];
  const { text, verdict, provenance } = form.elements;
  const fields = [text, verdict, provenance];

  function filter() {
    // "Thm. 4.1" is to find thm-4.1, so the full stop of a shortened word only ends it.
    const words = text.value.toLowerCase().split(/\s+|(?<=[a-z]{2})\./);
    for (const row of rows) {
      const content = `${[...row.cells].slice(0, 3).map((cell) => cell.textContent)} ${row.dataset.place}`.toLowerCase();
      row.hidden = !(
        words.every((word) => content.includes(word)) &&
        ["", row.dataset.verdict].includes(verdict.value) &&
        ["", row.dataset.provenance].includes(provenance.value)
      );
    }
    form.querySelector("output").value = `${rows.filter((row) => !row.hidden).length} of ${rows.length} shown`;
    form.querySelector("button").hidden = !fields.some((field) => field.value);
  }

  // The filter is kept in the address, so that it survives a reload and can be passed on.
  function change() {
    const address = new URL(location);
    address.search = new URLSearchParams(fields.filter((field) => field.value).map((field) => [field.name, field.value]));
    filter();
    history.replaceState(null, "", address);
  }

  function set(values) {
    for (const field of fields) {
      field.value = values.get(field.name) ?? "";
      field.value ||= ""; // A list is left blank by a value that it lacks.
    }
  }

  function sort(header) {
    const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of header.parentNode.cells) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const key = (row) => row.cells[header.cellIndex].dataset.sort;
    // Rows with no value go last, whichever way the sort runs.
    table.tBodies[0].append(...[...rows].sort((a, b) => !key(a) - !key(b) || sign * (key(a) - key(b))));
  }

  form.hidden = false;
  form.addEventListener("input", change);
  form.querySelector("button").addEventListener("click", () => {
    set(new Map());
    change();
    text.focus();
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  for (const header of table.tHead.rows[0].cells) header.addEventListener("click", () => sort(header));
  for (const count of document.querySelectorAll(".tally a")) {
    count.addEventListener("click", () => {
      set(new Map([["verdict", count.dataset.verdict]]));
      change();
    });
  }
  set(new URLSearchParams(location.search));
  filter();
}

function traceOnHover(map) {
  const nodes = [...map.querySelectorAll(".node")];
  const edges = [...map.querySelectorAll(".edge")];

  function reach(claim, from, to) {
    const found = new Set([claim]);
    for (const known of found) {
      for (const edge of edges) if (edge.dataset[from] === known) found.add(edge.dataset[to]);
    }
    return found;
  }

  function light(claim) {
    const sides = [reach(claim, "start", "end"), reach(claim, "end", "start")];
    const fade = (element, ...ends) =>
      element.classList.toggle("faded", !sides.some((side) => ends.every((end) => side.has(end))));
    for (const node of nodes) fade(node, node.dataset.claim);
    for (const edge of edges) fade(edge, edge.dataset.start, edge.dataset.end);
  }

  const clear = () => [...nodes, ...edges].forEach((element) => element.classList.remove("faded"));
  for (const node of nodes) {
    for (const event of ["mouseenter", "focus"]) node.addEventListener(event, () => light(node.dataset.claim));
    for (const event of ["mouseleave", "blur"]) node.addEventListener(event, clear);
  }
}

for (const table of document.querySelectorAll(".verdicts")) filterAndSort(table, document.querySelector(".filters"));
for (const map of document.querySelectorAll(".map")) traceOnHover(map);
