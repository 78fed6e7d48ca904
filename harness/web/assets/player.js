"use strict";
const $ = (id) => document.getElementById(id);
const game = JSON.parse($("game").textContent), goals = game.goals ?? [], last = Math.max(game.ticks - 1, 0);
const TRAIL_TICKS = 30, ARROW_RADII = 2.2, LEAD_TICKS = 1.5 * game.rate;
let now = 0, isPlaying = false, before = 0, frame = 0, places, pushes, turns, changes, tally;
try {
  if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;
} catch {} // where storage is blocked, the system's theme applies

function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (each) => each.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

// Each series, of one body's x or y, is stored as its changes of speed.
function integrate(changes) {
  const found = new Float32Array(changes.length);
  for (let start = 0; start < changes.length; start += game.ticks) {
    for (let index = start, speed = 0, place = 0; index < start + game.ticks; index++) {
      found[index] = (place += speed += changes[index]) * game.step;
    }
  }
  return found;
}

const at = (series, body, tick) => [series[2 * body * game.ticks + tick], series[(2 * body + 1) * game.ticks + tick]];

function colour(name) {
  $("probe").style.color = `var(--${name})`;
  return getComputedStyle($("probe")).color;
}

function stroke(pen, points, style, width) {
  pen.beginPath();
  for (const point of points) pen.lineTo(...point);
  Object.assign(pen, { strokeStyle: style, lineWidth: width, lineCap: "round", lineJoin: "round" }).stroke();
}

function arrow(pen, [x, y], [dx, dy], radius, style, width) {
  const size = Math.hypot(dx, dy), angle = Math.atan2(dy, dx);
  if (!size) return;
  const along = (from, turn, far) => [from[0] + far * Math.cos(angle + turn), from[1] + far * Math.sin(angle + turn)];
  const tip = along([x, y], 0, radius * (1 + (ARROW_RADII * size) / game.pushSteps));
  stroke(pen, [[x, y], tip], style, width);
  stroke(pen, [along(tip, 2.6, radius / 2), tip, along(tip, -2.6, radius / 2)], style, width);
}

// The changes are three columns: the tick, the cell and its new code.
function paintGrid(pen, tick) {
  const [height, width] = game.grid.shape, image = new ImageData(width, height), count = changes.length / 3;
  const colours = new Uint32Array(Uint8Array.from(game.grid.colours.flat()).buffer), cells = new Uint32Array(image.data.buffer);
  for (let index = 0; index < count && changes[index] <= tick; index++) cells[changes[count + index]] = colours[changes[2 * count + index]];
  const layer = new OffscreenCanvas(width, height);
  layer.getContext("2d").putImageData(image, 0, 0);
  pen.imageSmoothingEnabled = false;
  pen.drawImage(layer, 0, 0, ...game.size);
}

function paint(tick, kickOff) {
  const canvas = $("pitch"), [length, width] = game.size, pen = canvas.getContext("2d");
  const colours = { mine: colour("c0"), theirs: colour("c1"), neutral: colour("ink") }, muted = colour("muted");
  const ground = colour("well"), pixels = Math.round(canvas.clientWidth * devicePixelRatio);
  const pixel = length / canvas.clientWidth;
  if (canvas.width !== pixels || !canvas.dataset.tick) [canvas.width, canvas.height] = [pixels, (pixels * width) / length];
  canvas.dataset.tick = tick;
  pen.setTransform(pixels / length, 0, 0, pixels / length, 0, 0);
  Object.assign(pen, { fillStyle: ground, globalAlpha: 1, textAlign: "center", textBaseline: "middle" });
  pen.fillRect(0, 0, length, width);
  if (game.grid) paintGrid(pen, tick);
  pen.globalAlpha = 0.45;
  stroke(pen, [[0, 0], [length, 0], [length, width], [0, width], [0, 0]], muted, 2 * pixel);
  for (const [x, y, toX, toY] of game.markings) stroke(pen, [[x, y], [toX, toY]], muted, 2 * pixel);
  const since = Math.max(tick - TRAIL_TICKS, kickOff);
  for (const [index, body] of $("trails")?.checked ? game.bodies.entries() : []) {
    const trail = Array.from({ length: tick - since + 1 }, (_, step) => at(places, index, since + step));
    stroke(pen, trail, colours[body.side], 2 * pixel);
  }
  pen.globalAlpha = 1;
  let pusher = 0;
  for (const [index, body] of game.bodies.entries()) {
    const place = at(places, index, tick), style = colours[body.side];
    if (body.pushes && $("arrows")?.checked) arrow(pen, place, at(pushes, pusher++, tick), body.radius, style, 1.5 * pixel);
    pen.beginPath();
    pen.arc(...place, Math.max(body.radius, 3 * pixel), 0, 2 * Math.PI);
    Object.assign(pen, { fillStyle: style }).fill();
    Object.assign(pen, { fillStyle: ground, font: `600 ${1.15 * body.radius}px system-ui, sans-serif` });
    if (body.radius > 7 * pixel) pen.fillText(body.label, place[0], place[1] + 0.06 * body.radius);
  }
}

function seek(to) {
  now = Math.min(Math.max(to, 0), last);
  const tick = Math.floor(now), scored = goals.filter(([when]) => when < tick);
  const count = (side) => (tick < last ? scored : goals).filter((goal) => goal[1] === side).length;
  $("scrub").value = tick;
  $("clock").textContent = `${turns ? "Turn" : "Tick"} ${tick.toLocaleString()} of ${last.toLocaleString()}`;
  if (turns) return void ($("turn").textContent = turns[tick] ?? "It had no turn.");
  $("score").textContent = (tally ? [tally[2 * tick], tally[2 * tick + 1]] : [count("mine"), count("theirs")]).join(" : ");
  paint(tick, scored.length ? scored.at(-1)[0] + 1 : 0);
}

function advance(time) {
  seek(now + (Math.min(Math.max(time - before, 0), 250) / 1000) * game.rate * $("speed").value);
  before = time;
  if (now < last) frame = requestAnimationFrame(advance);
  else play(false);
}

function play(on) {
  cancelAnimationFrame(frame);
  isPlaying = on;
  $("play").textContent = on ? "Pause" : "Play";
  if (!on) return;
  if (now >= last) seek(0);
  [before, frame] = [performance.now(), requestAnimationFrame(advance)];
}

function step(ticks) {
  play(false);
  seek(Math.floor(now) + ticks);
}

function toGoal(direction) {
  const starts = goals.map(([when]) => Math.max(when - LEAD_TICKS, 0));
  seek((direction > 0 ? starts.find((each) => each > now) : starts.findLast((each) => each < now - game.rate / 2)) ?? now);
}

function changeSpeed(by) {
  $("speed").selectedIndex = Math.min(Math.max($("speed").selectedIndex + by, 0), $("speed").length - 1);
}

const KEYS = {
  " ": () => play(!isPlaying),
  ArrowLeft: (event) => step(event.shiftKey ? -game.rate : -1),
  ArrowRight: (event) => step(event.shiftKey ? game.rate : 1),
  Home: () => seek(0),
  End: () => seek(last),
  "-": () => changeSpeed(-1),
  "+": () => changeSpeed(1),
  "=": () => changeSpeed(1),
  n: () => toGoal(1),
  p: () => toGoal(-1),
  t: () => $("trails")?.click(),
  a: () => $("arrows")?.click(),
};

async function start() {
  if (game.turns) turns = await unpack(game.turns).json();
  else {
    places = integrate(new Int16Array(await unpack(game.places).arrayBuffer()));
    pushes = new Int8Array(await unpack(game.pushes).arrayBuffer());
  }
  if (game.grid) {
    changes = new Int32Array(await unpack(game.grid.changes).arrayBuffer());
    tally = new Int32Array(await unpack(game.grid.tally).arrayBuffer());
  }
  for (const [when, side] of goals) {
    const title = `A ${game.goalName} at tick ${when.toLocaleString()}`, onclick = () => seek(when - LEAD_TICKS);
    const marker = Object.assign(document.createElement("button"), { title, ariaLabel: title, tabIndex: -1, onclick });
    marker.style.left = `${(100 * when) / last}%`;
    $(`goals-${side}`).append(marker);
  }
  $("play").onclick = KEYS[" "];
  $("back").onclick = () => step(-1);
  $("forward").onclick = () => step(1);
  $("scrub").oninput = () => seek(+$("scrub").value);
  onchange = onresize = matchMedia("(prefers-color-scheme: dark)").onchange = () => seek(now);
  onkeydown = (event) => {
    const act = KEYS[event.key.length > 1 ? event.key : event.key.toLowerCase()];
    if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    act(event);
  };
  seek(0);
  play(!turns && !matchMedia("(prefers-reduced-motion: reduce)").matches);
  $("play").disabled = false;
}
start();
