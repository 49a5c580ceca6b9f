"use strict";

// Each table comes with its first rows, and holds all its cells as JSON, by column.
// Users' text reaches the page through textContent alone.

const fold = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const anyOf = (terms) =>
  `(?:${terms.map((term) => term.replace(/[.*+?^${}()|[\]\\]/g, "\\$&")).join("|")})`;
const byName = new Intl.Collator("en", { numeric: true }).compare;

/** Return the tests for a query, best first: a whole cell, a whole word, any part. */
function patterns(query) {
  const terms = query.split(/[,;]/).map((term) => term.trim()).filter(Boolean);
  // A column pasted from a spreadsheet arrives with spaces between its names.
  const names = [query, ...terms, ...query.split(/[\s,;]+/).filter(Boolean)];
  const parts = anyOf([query, ...terms]);
  return [
    new RegExp(`\t${anyOf(names)}\t`),
    new RegExp(`[^a-z0-9]${parts}[^a-z0-9]`),
    new RegExp(parts),
  ];
}

class Listing {
  constructor(root) {
    this.root = root;
    this.heads = [...root.querySelectorAll("th")];
    this.search = root.querySelector("[type=search]");
    this.onlyMarked = root.querySelector("[type=checkbox]");
    this.body = root.querySelector("tbody");
    this.more = root.querySelector(".more");
    this.pageSize = this.body.rows.length;

    this.search.addEventListener("input", () => this.update());
    this.onlyMarked?.addEventListener("change", () => this.update());
    this.more.addEventListener("click", () => this.show(2 * this.body.rows.length));
    for (const head of this.heads) head.addEventListener("click", () => this.sortBy(head));
  }

  /** The cells are parsed at their first use, so that a long table opens at once. */
  get data() {
    return (this.parsed ??= JSON.parse(this.root.querySelector("script").textContent));
  }

  get allRows() {
    return [...this.data.marked.keys()];
  }

  /** Each row's searchable cells, between tabs. */
  get lines() {
    const { columns, searched } = this.data;
    return (this.folded ??= this.allRows.map((row) =>
      fold(`\t${searched.map((at) => columns[at][row]).join("\t")}\t`),
    ));
  }

  sortBy(head) {
    const sign = head.ariaSort === "ascending" ? -1 : 1;
    for (const other of this.heads) other.ariaSort = null;
    head.ariaSort = sign > 0 ? "ascending" : "descending";

    const cells = this.data.columns[this.heads.indexOf(head)];
    let compare = (a, b) => byName(cells[a], cells[b]);
    if (head.className === "number") {
      const values = cells.map((cell) => parseFloat(cell.replaceAll(",", "")));
      compare = (a, b) => values[a] - values[b];
    }
    // Empty cells come last in both directions.
    this.sorted = this.allRows.sort((a, b) => !cells[a] - !cells[b] || sign * compare(a, b));
    this.update();
  }

  matches() {
    let rows = this.sorted ?? this.allRows;
    if (this.onlyMarked?.checked) rows = rows.filter((row) => this.data.marked[row]);
    const query = fold(this.search.value.trim());
    if (!query) return rows;

    const tests = patterns(query);
    const grades = this.lines.map((line) => tests.findIndex((test) => test.test(line)));
    rows = rows.filter((row) => grades[row] >= 0);
    return this.sorted ? rows : rows.sort((a, b) => grades[a] - grades[b]);
  }

  update() {
    this.rows = this.matches();
    this.body.replaceChildren();
    this.show(this.pageSize);
    this.root.querySelector(".scroll").scrollTop = 0;
  }

  show(count) {
    const rows = (this.rows ??= this.matches());
    for (const row of rows.slice(this.body.rows.length, count)) {
      const line = this.body.appendChild(document.createElement("tr"));
      line.classList.toggle("marked", Boolean(this.data.marked[row]));
      this.data.columns.forEach((cells, at) => {
        Object.assign(line.insertCell(), {
          className: this.heads[at].className,
          textContent: cells[row],
        });
      });
    }
    const [shown, matching, total] = [this.body.rows, rows, this.data.marked].map(
      (list) => list.length.toLocaleString("en"),
    );
    this.root.querySelector("output").textContent =
      matching === total
        ? `Showing ${shown} of ${total} rows.`
        : `${matching} of ${total} rows match; showing ${shown}.`;
    this.more.hidden = shown === matching;
  }
}

for (const root of document.querySelectorAll(".listing")) new Listing(root);

const zoom = document.querySelector("dialog");
zoom.addEventListener("click", () => zoom.close());
for (const button of document.querySelectorAll("figure button")) {
  button.addEventListener("click", () => {
    const image = button.querySelector("img").cloneNode();
    image.style.minWidth = `${1.5 * button.clientWidth}px`;
    zoom.querySelector("div").replaceChildren(image);
    zoom.showModal();
  });
}

// In the web page's frame, a plain link would load that page in place of the report.
for (const link of document.querySelectorAll("a[href^='#']")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    document.querySelector(link.getAttribute("href")).scrollIntoView();
  });
}
