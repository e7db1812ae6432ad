// Pictures that zoom, pan and turn, and whole photos on which a label can be boxed.

import { h } from "./dom.js";

const STEP = 1.4;
/** An original is decoded only for someone who stays. */
const SHARP_AFTER = 300;
export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export function viewer(picture) {
  const element = h("div.viewer", picture);
  let [scale, turns, x, y] = [1, 0, 0, 0];
  const draw = () => {
    picture.classList.toggle("sideways", turns % 2 === 1);
    picture.style.transform = `translate(calc(-50% + ${x}px), calc(-50% + ${y}px)) scale(${scale}) rotate(${turns * 90}deg)`;
  };
  /** About a point, from the middle. */
  element.zoom = (factor, [aboutX, aboutY] = [0, 0]) => {
    const change = Math.min(Math.max(scale * factor, 1), 16) / scale;
    scale *= change;
    [x, y] = scale < 1.01 ? [0, 0] : [aboutX + (x - aboutX) * change, aboutY + (y - aboutY) * change];
    draw();
  };
  element.pan = (right, down) => ((x += right), (y += down), draw());
  element.turn = () => (turns++, draw());
  element.onwheel = (event) => {
    const frame = element.getBoundingClientRect();
    event.preventDefault();
    element.zoom(Math.exp(-event.deltaY / 400), [event.clientX - frame.x - frame.width / 2, event.clientY - frame.y - frame.height / 2]);
  };
  element.onpointermove = (event) => event.buttons && !element.classList.contains("drawing") && element.pan(event.movementX, event.movementY);
  element.ondragstart = () => false;
  draw();
  return element;
}

/** The keys that work on whichever viewers `current` gives. */
export function viewerCommands(current) {
  const each = (work) => () => current().forEach(work);
  return [
    { key: "r", name: "Rotate", run: each((one) => one.turn()) },
    { key: "+", name: "Zoom in", hidden: true, repeats: true, run: each((one) => one.zoom(STEP)) },
    { key: "=", hidden: true, repeats: true, run: each((one) => one.zoom(STEP)) },
    { key: "-", name: "Zoom out", hidden: true, repeats: true, run: each((one) => one.zoom(1 / STEP)) },
  ];
}

function place(rect, [x0, y0, x1, y1]) {
  const sides = { x: Math.min(x0, x1), y: Math.min(y0, y1), width: Math.abs(x1 - x0), height: Math.abs(y1 - y0) };
  Object.entries(sides).forEach(([name, value]) => rect.setAttribute(name, value));
  return rect;
}

/** `boxes` are `{box, classes, onclick}`. The small picture shows until the sharp one has come. */
export function photoViewer(image, [width, height], boxes) {
  const layer = (kind) => h("image", { href: `${kind}/${image}`, width, height, preserveAspectRatio: "none" });
  const rects = boxes.map(({ box, classes, onclick }) => place(h(`rect.${classes}`, { onclick }), box));
  const svg = h("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "The whole photo" }, layer("thumbnail"), rects);
  setTimeout(() => svg.isConnected && svg.firstChild.after(layer("photo")), SHARP_AFTER);
  return Object.assign(viewer(svg), { svg, rects, size: [width, height] });
}

/** In the photo's pixels. */
export function pointOn(photo, event) {
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(photo.svg.getScreenCTM().inverse());
  return [x, y];
}

/** Lets a box be dragged, or moved with the arrows and sized with Shift. Returns the commands. */
export function boxing(photo, finish) {
  const [width, height] = photo.size;
  let box = [0.4 * width, 0.42 * height, 0.6 * width, 0.58 * height];
  const rect = photo.svg.appendChild(place(h("rect.new"), box));
  const point = (event) => pointOn(photo, event);
  photo.classList.add("drawing");
  photo.onpointerdown = (event) => place(rect, (box = [...point(event), ...point(event)]));
  photo.onpointermove = (event) => event.buttons && place(rect, (box = [box[0], box[1], ...point(event)]));
  const nudge = ([right, down]) => (event) => {
    box = box.map((edge, at) => (event.shiftKey && at < 2 ? edge : edge + 0.01 * (at % 2 ? down * height : right * width)));
    place(rect, box);
  };
  const sorted = () => [Math.min(box[0], box[2]), Math.min(box[1], box[3]), Math.max(box[0], box[2]), Math.max(box[1], box[3])];
  return [{ key: "Enter", run: () => finish(sorted()) }, ...Object.entries(ARROWS).map(([key, way]) => ({ key, repeats: true, run: nudge(way) }))];
}

export const panCommands = (photo) =>
  Object.entries(ARROWS).map(([key, [right, down]]) => ({ key, repeats: true, run: () => photo.pan(-60 * right, -60 * down) }));
