data.forEach((row, index) => (row.rank = index + 1));

function strip(heights) {
  const stops = [...heights].map(
    (height, i) => `color-mix(in srgb, var(--speech) ${25 * height}%, var(--line)) 0 ${(100 * (i + 1)) / heights.length}%`,
  );
  return element("span", { className: "strip", style: `background: linear-gradient(90deg, ${stops})` });
}

function figure(value, digits, bad) {
  return value == null ? "" : element("span", { className: bad ? "bad" : "" }, value.toFixed(digits));
}

const pages = new Pages(100, (row) => row.error ? [
  String(row.rank),
  row.file,
  element("td", { colSpan: 6, className: "bad" }, row.error),
] : [
  String(row.rank),
  row.page ? element("a", { href: row.page }, row.file) : row.file,
  clock(row.duration_s, 0),
  element("span", {}, `${Math.round(100 * row.share)}%`, strip(row.strip)),
  figure(row.intrusiveness, 1, row.intrusive),
  figure(row.snr_db, 0),
  figure(row.c50_db, 0, row.reverberant),
  row.notes,
]);

const headers = [...document.querySelectorAll("th")];
const collator = new Intl.Collator(undefined, { numeric: true });
let key = "rank", direction = 1;

function update() {
  const wanted = byId("filter").value.toLowerCase();
  const rows = data.filter((row) => `${row.file} ${row.notes}`.toLowerCase().includes(wanted));
  const lacks = (row) => row[key] == null || row[key] === "";
  const compare = (a, b) => (typeof a === "string" ? collator.compare(a, b) : a - b);
  rows.sort((a, b) => lacks(a) - lacks(b) || (lacks(a) ? 0 : direction * compare(a[key], b[key])));
  for (const header of headers) {
    if (header.dataset.key === key) header.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    else header.removeAttribute("aria-sort");
  }
  pages.show(rows);
}

for (const header of headers) {
  header.onclick = () => {
    direction = header.dataset.key === key ? -direction : 1;
    key = header.dataset.key;
    update();
  };
}
byId("filter").oninput = update;
update();
