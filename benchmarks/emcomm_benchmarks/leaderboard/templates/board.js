const form = document.querySelector("form");
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const opener = (row) => row.querySelector("button");
const detailsOf = (row) => document.getElementById(opener(row).getAttribute("aria-controls"));

function show() {
  const wanted = Object.fromEntries(new FormData(form));
  const fits = (name, value) => !wanted[name] || wanted[name] === value;
  const filtered = wanted.method || wanted.track || wanted.scores;
  for (const section of all("section")) {
    for (const body of all("[data-track]", section)) {
      for (const row of all(".entry", body)) {
        const named = opener(row).textContent.toLowerCase().includes(wanted.method.trim().toLowerCase());
        row.hidden = !(named && fits("track", body.dataset.track) && fits("scores", row.dataset.scores));
        detailsOf(row).hidden = row.hidden || opener(row).getAttribute("aria-expanded") === "false";
      }
      body.hidden = !body.querySelector(".entry:not([hidden])");
    }
    const empty = !section.querySelector(".entry:not([hidden])");
    section.hidden = !fits("task", section.id) || Boolean(filtered && empty);
  }
  document.getElementById("nothing").hidden = all("section").some((section) => !section.hidden);
}

// Rows are sorted within their track. Flagged rows, and those without the figure, stay last.
function sort(header) {
  const now = header.getAttribute("aria-sort");
  const order = now ? (now === "ascending" ? "descending" : "ascending") : header.dataset.first ?? "descending";
  for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", order);
  const cell = (row) => row.cells[header.cellIndex];
  const last = (row) => 2 * row.classList.contains("flagged") + (cell(row).dataset.value === "");
  const ascending = (a, b) =>
    "value" in a.dataset ? a.dataset.value - b.dataset.value : a.textContent.localeCompare(b.textContent);
  const sign = order === "ascending" ? 1 : -1;
  for (const body of header.closest("table").tBodies) {
    const rows = all(".entry", body).sort((a, b) => last(a) - last(b) || sign * ascending(cell(a), cell(b)));
    body.append(...rows.flatMap((row) => [row, detailsOf(row)]));
  }
}

for (const button of all("thead button")) button.onclick = () => sort(button.parentElement);
for (const button of all(".entry button")) {
  button.onclick = () => {
    button.setAttribute("aria-expanded", button.getAttribute("aria-expanded") === "false");
    show();
  };
}
form.oninput = form.onchange = show;
form.onsubmit = (event) => event.preventDefault();
show();
