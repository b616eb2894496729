"use strict";

// The address holds the filter and the order, and the table only shows them. So they survive a reload and Back, and
// can be passed on.
function filterAndSort(table, form) {
  const rows = [...table.tBodies[0].rows];
  const headers = [...table.tHead.rows[0].cells];
  const { text, verdict, provenance } = form.elements;
  const fields = [text, verdict, provenance];
  const nameOf = (header) => header.textContent.trim().toLowerCase();
  const asked = () => new URLSearchParams(location.search);

  function filter() {
    // The full stop of a shortened word, as in "Thm.", only ends it.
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

  // `order` is the name of a column, with a minus before it if the values fall.
  function sort(order) {
    const sign = order.startsWith("-") ? -1 : 1;
    const header = headers.find((each) => nameOf(each) === order.replace(/^-/, ""));
    for (const each of headers) each.removeAttribute("aria-sort");
    header?.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const key = (row) => header && row.cells[header.cellIndex].dataset.sort;
    // Rows with no value go last, whichever way the sort runs.
    const sorted = [...rows].sort((a, b) => !key(a) - !key(b) || sign * (key(a) - key(b)) || 0);
    if (sorted.some((row, k) => row !== table.tBodies[0].rows[k])) table.tBodies[0].append(...sorted);
  }

  function show() {
    for (const field of fields) {
      const value = asked().get(field.name) ?? "";
      if (field.value !== value) field.value = value; // Setting it anew would move the caret.
      if (field.selectedIndex < 0) field.value = ""; // A list is left blank by a value that it lacks.
    }
    filter();
    sort(asked().get("sort") ?? "");
  }

  function ask(changes) {
    const address = new URL(location);
    address.search = new URLSearchParams(Object.entries({ ...Object.fromEntries(asked()), ...changes }).filter(([, value]) => value));
    history.replaceState(null, "", address);
    show();
  }

  const cleared = Object.fromEntries(fields.map((field) => [field.name, ""]));
  form.hidden = false;
  form.setAttribute("autocomplete", "off"); // Or the browser would put back values of its own.
  form.addEventListener("input", (event) => ask({ [event.target.name]: event.target.value }));
  form.querySelector("button").addEventListener("click", () => {
    ask(cleared);
    text.focus();
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  for (const header of headers) {
    const name = nameOf(header);
    header.addEventListener("click", () => ask({ sort: asked().get("sort") === name ? `-${name}` : name }));
  }
  for (const count of document.querySelectorAll(".tally a")) {
    count.addEventListener("click", (event) => {
      // The link is followed first, so that the place that it leaves keeps its own filter.
      event.preventDefault();
      location.hash = count.hash;
      ask({ ...cleared, verdict: count.dataset.verdict });
      document.getElementById(count.hash.slice(1)).scrollIntoView();
    });
  }
  addEventListener("popstate", show);
  show();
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

// A title on each link to a definition would be a fifth of the page.
function defineOnHover() {
  const hint = Object.assign(document.createElement("aside"), { className: "hint", hidden: true });
  document.body.append(hint);
  document.addEventListener("pointerover", ({ target, pointerType }) => {
    const link = pointerType === "mouse" && target.closest("math a, a.assumption");
    const found = link && document.getElementById(link.getAttribute("href").slice(1));
    hint.hidden = !found || found.contains(link);
    if (hint.hidden) return;
    const meaning = Object.assign(document.createElement("small"), { textContent: found.title });
    hint.replaceChildren(...(found.matches("dt") ? found.nextElementSibling : found).cloneNode(true).childNodes, meaning);
    hint.style.left = 0;
    const { left, top, bottom } = link.getBoundingClientRect();
    hint.style.left = `${Math.max(0, Math.min(left, innerWidth - hint.offsetWidth - 24))}px`;
    hint.style.top = `${top > hint.offsetHeight + 60 ? top - hint.offsetHeight - 8 : bottom + 8}px`;
  });
}

defineOnHover();
for (const table of document.querySelectorAll(".verdicts")) filterAndSort(table, document.querySelector(".filters"));
for (const map of document.querySelectorAll(".map")) traceOnHover(map);
