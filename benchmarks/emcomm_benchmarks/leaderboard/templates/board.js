// The address is the view. Every control changes the address, and the page is drawn from that alone.
const form = document.querySelector("form");
const filters = [...form.elements].filter((field) => field.name);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const opener = (row) => row.querySelector("button");
const detailsOf = (row) => document.getElementById(opener(row).getAttribute("aria-controls"));
const firstOrder = all(".entry");
let typing = false;

function go(changes, replace = false) {
  const address = new URL(location);
  for (const [name, value] of Object.entries(changes)) {
    if (value) address.searchParams.set(name, value);
    else address.searchParams.delete(name);
  }
  if (address.href !== location.href) history[replace ? "replaceState" : "pushState"](null, "", address);
  typing = false;
  draw();
}

function opened() {
  return new Set(new URLSearchParams(location.search).get("open")?.split(" "));
}

function draw() {
  const view = new URLSearchParams(location.search);
  for (const field of filters) {
    const value = view.get(field.name) ?? "";
    if (field.value !== value) field.value = value;
    if (field.selectedIndex < 0) field.value = ""; // the address names no option
  }
  for (const table of all(".board")) sort(table, view.get("sort"), view.get("order"));
  filter(Object.fromEntries(new FormData(form)));
}

function filter(wanted) {
  const fits = (name, value) => !wanted[name] || wanted[name] === value;
  const matches = (element) =>
    element.dataset.method.toLowerCase().includes(wanted.method.trim().toLowerCase()) &&
    fits("track", element.closest("[data-track]").dataset.track);
  const open = opened();
  for (const row of all(".entry")) {
    row.hidden = !(matches(row) && fits("scores", row.dataset.scores));
    opener(row).setAttribute("aria-expanded", open.has(detailsOf(row).id));
    detailsOf(row).hidden = row.hidden || !open.has(detailsOf(row).id);
  }
  const isEmpty = (element) => !element.querySelector("[data-method]:not([hidden])");
  for (const body of all(".board tbody[data-track]")) body.hidden = isEmpty(body);
  const narrowed = Boolean(wanted.method || wanted.track || wanted.scores);
  for (const section of all(".standings")) {
    section.hidden = !fits("task", section.id) || (narrowed && isEmpty(section));
  }
  for (const element of all("#summary [data-method]")) element.toggleAttribute("hidden", !matches(element));
  // The summary is over all tasks and all rows, so it cannot follow the other two filters.
  for (const section of all("#summary")) section.hidden = Boolean(wanted.task || wanted.scores) || isEmpty(section);
  document.getElementById("nothing").hidden = all("section").some((section) => !section.hidden);
  form.querySelector("[type=reset]").disabled = !(narrowed || wanted.task);
}

// Rows are sorted within their track. Flagged rows, and those without the figure, stay last.
function sort(table, key, order) {
  const headers = all("[data-key]", table);
  const named = headers.find((each) => each.dataset.key === key);
  const header = named ?? headers.find((each) => each.dataset.key === "score");
  if (!named || !["ascending", "descending"].includes(order)) order = header.dataset.first;
  if (header.getAttribute("aria-sort") === order) return; // moving a row would take its focus away
  for (const other of headers) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", order);
  const cell = (row) => row.cells[header.cellIndex];
  const last = (row) => 2 * row.classList.contains("flagged") + (cell(row).dataset.value === "");
  const ascending = (a, b) =>
    "value" in a.dataset ? a.dataset.value - b.dataset.value : a.textContent.localeCompare(b.textContent);
  const sign = order === "ascending" ? 1 : -1;
  for (const body of table.tBodies) {
    const rows = firstOrder.filter((row) => row.parentElement === body);
    rows.sort((a, b) => last(a) - last(b) || sign * ascending(cell(a), cell(b)));
    body.append(...rows.flatMap((row) => [row, detailsOf(row)]));
  }
}

for (const header of all("[data-key]")) {
  opener(header).onclick = () => {
    const reversed = { ascending: "descending", descending: "ascending" }[header.getAttribute("aria-sort")];
    go({ sort: header.dataset.key, order: reversed ?? header.dataset.first });
  };
}
for (const row of all(".entry")) {
  opener(row).onclick = () => {
    const open = opened();
    if (!open.delete(detailsOf(row).id)) open.add(detailsOf(row).id);
    go({ open: [...open].join(" ") }, true);
  };
}
form.oninput = form.onchange = ({ target }) => {
  const isText = target.type === "search";
  go({ [target.name]: target.value }, isText && typing); // a typed word is one step of the history
  typing = isText;
};
form.onreset = (event) => {
  event.preventDefault();
  go(Object.fromEntries(filters.map((field) => [field.name, ""])));
};
form.onsubmit = (event) => event.preventDefault();
window.onpopstate = window.onpageshow = () => {
  typing = false;
  draw();
};
draw();
