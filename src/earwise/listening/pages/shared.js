const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

/** As m:ss, or h:mm:ss from an hour on. */
function clock(seconds, digits = 2) {
  const rounded = Number(seconds.toFixed(digits));
  const minutes = Math.floor(rounded / 60), hours = Math.floor(minutes / 60);
  const rest = (rounded % 60).toFixed(digits).padStart(digits ? digits + 3 : 2, "0");
  return (hours ? `${hours}:${String(minutes % 60).padStart(2, "0")}` : minutes) + `:${rest}`;
}

/** Strings among the children are always text. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** A table that shows one page of its items at a time, so that their number is no limit. */
class Pages {
  constructor(size, cellsOf) {
    Object.assign(this, { size, cellsOf });
    byId("back").onclick = () => this.turnTo(this.first - size);
    byId("forward").onclick = () => this.turnTo(this.first + size);
  }

  show(items) {
    this.items = items;
    this.turnTo(0);
  }

  /** To the page that holds this item. */
  turnTo(index) {
    const count = this.items.length;
    this.first = Math.floor(Math.max(Math.min(index, count - 1), 0) / this.size) * this.size;
    const shown = this.items.slice(this.first, this.first + this.size);
    const cellOf = (content) => (content.tagName === "TD" ? content : element("td", {}, content));
    const rowOf = (item) => element("tr", {}, ...this.cellsOf(item).map(cellOf));
    byId("rows").replaceChildren(...shown.map(rowOf));
    const figures = [this.first + 1, this.first + shown.length, count].map((n) => n.toLocaleString("en"));
    byId("range").textContent = count ? `${figures[0]} to ${figures[1]} of ${figures[2]}` : "None";
    byId("back").hidden = byId("forward").hidden = count <= this.size;
  }
}
