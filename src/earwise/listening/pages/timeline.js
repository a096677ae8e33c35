/** The index of the first of some ordered spans that ends after `time`. */
function firstAfter(spans, time) {
  let low = 0, high = spans.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (spans[middle][1] > time) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** The spectrogram, the speech, the noise and the room, along one axis of time. */
class Timeline {
  static TITLE = 22;
  static AXIS = 22;
  static STEPS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400];

  constructor(canvas) {
    Object.assign(this, { canvas, from: data.start, span: data.end - data.start, position: data.start });
    this.picture = document.createElement("canvas"); // all but the cursor, which moves more often
    this.images = new Map();
    this.rows = [["Auditory spectrogram", 210, this.spectrogram]];
    for (const [label, spans] of Object.entries(data.tracks)) {
      const title = label === "speech" ? "Speech" : `Speech, ${label.replace("_", " ")}`;
      this.rows.push([title, 22, (pen, height) => this.bars(pen, height, spans, "speech", () => 1)]);
    }
    if (data.noise) {
      this.rows.push([`Noise ${data.floor ? "floor" : "in the pauses"}: taller is more intrusive`, 38, this.noise]);
      this.rows.push(["Room, where sampled: taller is more reverberant", 38, this.room]);
    }
    this.height = this.rows.reduce((sum, row) => sum + row[1] + Timeline.TITLE, Timeline.AXIS);
    canvas.style.height = `${this.height}px`;
    new ResizeObserver(() => this.draw()).observe(canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.draw());
  }

  xOf(time) {
    return ((time - this.from) / this.span) * this.width;
  }

  timeAt(clientX) {
    const box = this.canvas.getBoundingClientRect();
    return this.from + ((clientX - box.left) / box.width) * this.span;
  }

  view(from, span) {
    this.span = Math.min(Math.max(span, 100 * data.layers[0].column_s), data.end - data.start);
    this.from = Math.max(Math.min(from, data.end - this.span), data.start);
    this.draw();
    this.onview();
  }

  /** Keeping `time` where it is on the screen, or if it is not on it, the middle. */
  zoom(factor, time = this.position) {
    const within = (time - this.from) / this.span, share = within >= 0 && within <= 1 ? within : 0.5;
    const anchor = this.from + share * this.span;
    const span = Math.max(this.span * factor, 100 * data.layers[0].column_s);
    this.view(anchor - share * span, span);
  }

  /** Move the cursor, and turn the page if it leaves the view. */
  point(time, follow) {
    const shown = (t) => t >= this.from && t <= this.from + this.span;
    const leaves = !shown(time) && (follow || shown(this.position));
    this.position = time;
    if (leaves) this.view(time - this.span / 10, this.span);
    else this.cursor();
  }

  draw() {
    const style = getComputedStyle(this.canvas), pen = this.picture.getContext("2d");
    this.colour = (name) => style.getPropertyValue(`--${name}`);
    if (!(this.width = this.canvas.clientWidth)) return;
    for (const each of [this.canvas, this.picture]) {
      each.width = Math.round(this.width * devicePixelRatio);
      each.height = Math.round(this.height * devicePixelRatio);
    }
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `12px ${style.fontFamily}`;
    for (const [title, height, paint] of this.rows) {
      pen.fillStyle = this.colour("faint");
      pen.fillText(title, 0, Timeline.TITLE - 6);
      pen.translate(0, Timeline.TITLE);
      pen.fillStyle = this.colour("panel");
      pen.fillRect(0, 0, this.width, height);
      paint.call(this, pen, height);
      pen.translate(0, height);
    }
    this.axis(pen);
    this.cursor();
  }

  cursor() {
    if (!this.width) return;
    const pen = this.canvas.getContext("2d"), x = this.xOf(this.position) * devicePixelRatio;
    const top = Timeline.TITLE * devicePixelRatio, length = this.canvas.height - top - Timeline.AXIS * devicePixelRatio;
    pen.clearRect(0, 0, this.canvas.width, this.canvas.height);
    pen.drawImage(this.picture, 0, 0);
    pen.fillStyle = this.colour("cursor");
    pen.fillRect(x - devicePixelRatio, top, 2 * devicePixelRatio, length);
  }

  image(source) {
    if (!this.images.has(source)) {
      this.images.set(source, element("img", { src: source, onload: () => this.draw() }));
    }
    return this.images.get(source);
  }

  spectrogram(pen, height) {
    const fine = (layer) => layer.column_s * this.width * devicePixelRatio <= 1.5 * this.span;
    const layer = data.layers.findLast(fine) ?? data.layers[0];
    const first = Math.floor((this.from - data.start) / layer.tile_s);
    for (let i = first; i < layer.tiles.length && data.start + i * layer.tile_s < this.from + this.span; i++) {
      const image = this.image(layer.tiles[i]);
      const width = ((image.naturalWidth * layer.column_s) / this.span) * this.width;
      if (width) pen.drawImage(image, this.xOf(data.start + i * layer.tile_s), 0, width + 0.5, height);
    }
    for (const [hertz, share] of data.frequencies) {
      const text = hertz < 1000 ? `${hertz} Hz` : `${hertz / 1000} kHz`, y = height * (1 - share);
      pen.fillStyle = "#0008";
      pen.fillRect(0, y - 8, pen.measureText(text).width + 8, 16);
      pen.fillStyle = "#fff";
      pen.fillText(text, 4, y + 4);
    }
  }

  /** One path, so that spans far narrower than a pixel add up to a shade. */
  bars(pen, height, spans, colour, sizeOf, least = 0) {
    pen.fillStyle = this.colour(colour);
    pen.beginPath();
    for (let i = firstAfter(spans, this.from); spans[i]?.[0] < this.from + this.span; i++) {
      const left = Math.max(this.xOf(spans[i][0]), -1), right = Math.min(this.xOf(spans[i][1]), this.width + 1);
      const size = height * Math.min(Math.max(sizeOf(spans[i][2]), 0.06), 1);
      pen.rect(left, height - size, Math.max(right - left, least), size);
    }
    pen.fill();
  }

  noise(pen, height) {
    const spans = data.floor ? [[data.start, data.end, data.floor]] : data.noise;
    this.bars(pen, height, spans, "noise", (rating) => (5 - rating) / 4, 1);
  }

  room(pen, height) {
    this.bars(pen, height, data.room, "room", (c50) => (30 - c50) / 35, 3);
    pen.fillStyle = this.colour("text");
    for (const [start, end, c50] of data.room) {
      const left = Math.max(this.xOf(start), 0);
      if (this.xOf(end) - left > 75) pen.fillText(`C50 ${Math.round(c50)} dB`, left + 5, 14);
    }
  }

  axis(pen) {
    const step = Timeline.STEPS.find((s) => (s / this.span) * this.width >= 75) ?? this.span;
    pen.fillStyle = this.colour("faint");
    for (let n = Math.ceil(this.from / step); n * step <= this.from + this.span; n++) {
      const x = this.xOf(n * step), text = clock(n * step, step < 1 ? 1 : 0);
      pen.fillRect(x, 0, 1, 16);
      if (x + 4 + pen.measureText(text).width < this.width) pen.fillText(text, x + 4, 16);
    }
  }
}
