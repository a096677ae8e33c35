const audio = byId("audio"), canvas = byId("timeline"), timeline = new Timeline(canvas);
const NEAR = 0.02; // seconds: a seek may land a little early

const pages = new Pages(50, ([start, end, confidence, channel]) => [
  element("button", { className: "link", title: "Play from here", onclick: () => seek(start, true) }, clock(start)),
  clock(end),
  `${(end - start).toFixed(2)} s`,
  confidence.toFixed(2),
  ...(byId("channels") ? [String(channel)] : []),
]);
pages.show(data.segments);

function show(time, follow) {
  timeline.point(time, follow);
  byId("time").textContent = `${clock(time)} / ${clock(data.end)}`;
  canvas.setAttribute("aria-valuenow", time.toFixed(2));
  canvas.setAttribute("aria-valuetext", clock(time));
  const holds = (segment) => segment[0] - NEAR <= time && time < segment[1];
  [...byId("rows").children].forEach((row, i) => row.classList.toggle("current", holds(data.segments[pages.first + i])));
}

function seek(time, play) {
  time = Math.min(Math.max(time, data.start), data.end);
  audio.currentTime = time - data.start;
  const index = data.segments.findIndex((segment) => segment[1] > time);
  if (index >= 0 && !byId("rows").contains(document.activeElement)) pages.turnTo(index);
  show(time, true);
  if (play && audio.paused) toggle();
}

function toggle() {
  if (!audio.paused) return audio.pause();
  if (!audio.src) return;
  if (byId("skip").checked && !data.speech[firstAfter(data.speech, timeline.position)]) seek(data.start);
  audio.play().catch(() => {}); // a pause that comes before it starts rejects it
}

function step(direction) {
  const starts = data.speech.map((span) => span[0]), now = timeline.position;
  const time = direction > 0 ? starts.find((t) => t > now + NEAR) : starts.findLast((t) => t < now - (audio.paused ? NEAR : 0.5));
  if (time !== undefined) seek(time);
}

function follow() {
  if (audio.paused || audio.seeking) return;
  const time = Math.min(data.start + audio.currentTime, data.end), next = data.speech[firstAfter(data.speech, time)];
  show(time);
  if (!byId("skip").checked) return;
  if (!next) audio.pause();
  else if (next[0] > time + 2 * NEAR) audio.currentTime = next[0] - data.start;
}

function animate() {
  follow();
  frame = audio.paused ? 0 : requestAnimationFrame(animate);
}

let frame = 0;
audio.ontimeupdate = follow; // animation stops in a hidden tab, and skipping must not
audio.onplay = audio.onpause = () => {
  byId("play").textContent = audio.paused ? "Play" : "Pause";
  if (!frame) animate();
};

timeline.onview = () => {
  const spare = data.end - data.start - timeline.span;
  byId("scroll").hidden = spare < 1e-6;
  byId("scroll").value = spare ? (timeline.from - data.start) / spare : 0;
};
byId("scroll").oninput = ({ target }) =>
  timeline.view(data.start + target.value * (data.end - data.start - timeline.span), timeline.span);

const actions = {
  play: toggle,
  previous: () => step(-1),
  next: () => step(1),
  in: () => timeline.zoom(1 / 3),
  out: () => timeline.zoom(3),
  all: () => timeline.view(data.start, Infinity),
};
for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;

byId("worst")?.addEventListener("click", ({ target }) => {
  byId("skip").checked = false; // it lies in a pause
  seek(Number(target.dataset.time), true);
});

const nudge = (share) => () => seek(timeline.position + share * timeline.span);
const keys = {
  " ": toggle, p: actions.previous, n: actions.next, s: () => byId("skip").click(),
  "+": actions.in, "=": actions.in, "-": actions.out, 0: actions.all,
  arrowleft: nudge(-0.02), arrowright: nudge(0.02), pageup: nudge(-0.5), pagedown: nudge(0.5),
  home: () => seek(data.start), end: () => seek(data.end),
};
canvas.onkeydown = (event) => {
  const action = keys[event.key.toLowerCase()];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
};

let drag = null;
canvas.onpointerdown = (event) => {
  drag = event.button ? null : { x: event.clientX, time: timeline.timeAt(event.clientX), moved: false };
  canvas.setPointerCapture(event.pointerId);
};
canvas.onpointermove = (event) => {
  if (!drag || !(drag.moved ||= Math.abs(event.clientX - drag.x) > 6)) return;
  timeline.view(timeline.from + drag.time - timeline.timeAt(event.clientX), timeline.span);
};
canvas.onpointerup = (event) => {
  if (drag && !drag.moved) seek(timeline.timeAt(event.clientX), true);
  drag = null;
};
canvas.onpointercancel = () => (drag = null);
canvas.addEventListener("wheel", (event) => {
  if (event.ctrlKey) timeline.zoom(Math.exp(Math.max(Math.min(event.deltaY, 50), -50) / 100), timeline.timeAt(event.clientX));
  else if (Math.abs(event.deltaX) <= Math.abs(event.deltaY)) return;
  else timeline.view(timeline.from + (event.deltaX / timeline.width) * timeline.span, timeline.span);
  event.preventDefault();
}, { passive: false });

canvas.setAttribute("aria-valuemin", data.start);
canvas.setAttribute("aria-valuemax", data.end);
show(data.start);

/** Piece by piece, so that hours of sound neither freeze the page nor stay in memory as text. */
(async () => {
  const parts = [];
  for (const chunk of document.querySelectorAll(".sound")) {
    const text = atob(chunk.textContent), bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    parts.push(new Blob([bytes]));
    chunk.remove();
    await new Promise((resume) => setTimeout(resume));
  }
  if (!parts.length) return;
  audio.src = URL.createObjectURL(new Blob(parts, { type: "audio/mpeg" }));
  audio.currentTime = timeline.position - data.start;
  byId("play").disabled = false;
})();
