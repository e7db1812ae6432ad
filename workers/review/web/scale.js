// A photo under its centimetre lattice, on which two points give a distance or a reference ruler.

import { save, session } from "./api.js";
import { dialog } from "./dialogs.js";
import { fill, h, notify } from "./dom.js";
import { ARROWS, photoViewer, pointOn, viewerCommands } from "./photo.js";

const METHODS = { reference: "from the reference", ticks: "from the ruler's ticks", bar: "from the scale bar" };
const REASONS = {
  no_ruler: "no ruler was found",
  unit_unknown: "the ruler's unit could not be settled",
  imprecise: "the ruler is too small or too slanted",
  conflict: "the readings disagree",
  not_measured: "it was not looked for",
};
/** A pointer that moves farther than this is panning. */
const STILL = 4;

export function scaleInWords(scale) {
  if (!scale.px_per_cm) return `No scale: ${REASONS[scale.scale_reason]}`;
  const source = [METHODS[scale.scale_method], scale.scale_reference].filter(Boolean).join(" ");
  return `${scale.px_per_cm.toFixed(1)} pixels a centimetre ± ${(100 * scale.scale_uncertainty).toFixed(1)}%, ${source}`;
}

function lattice({ px_per_cm, scale_zero: [x, y], scale_line: [from, to] }, [width, height]) {
  let step = px_per_cm;
  while (step > 0.8 * width) step /= 10;
  const reach = Math.hypot(width, height) + Math.hypot(x - width / 2, y - height / 2);
  const count = Math.ceil(reach / step);
  const lines = Array.from({ length: 2 * count + 1 }, (_, at) => (at - count) * step).map((at) => `M${at} ${-reach}V${reach}M${-reach} ${at}H${reach}`);
  const degrees = (Math.atan2(to[1] - from[1], to[0] - from[0]) * 180) / Math.PI;
  // The inner picture cuts the lattice off at the photo's edges.
  return h("svg", { width, height }, h("path.lattice", { d: lines.join(""), transform: `translate(${x} ${y}) rotate(${degrees})` }), h("path.measured", { d: `M${from}L${to}` }));
}

const apart = ([from, to]) => Math.hypot(to[0] - from[0], to[1] - from[1]);

function distanceInWords(ends, { px_per_cm, scale_uncertainty }) {
  if (!px_per_cm) return `${apart(ends).toFixed(0)} pixels`;
  const millimetres = (10 * apart(ends)) / px_per_cm;
  // Each point is good to about a pixel.
  const doubt = Math.hypot(millimetres * scale_uncertainty, 14 / px_per_cm);
  const digits = Math.min(Math.max(-Math.floor(Math.log10(doubt)), 0), 6);
  return `${millimetres.toFixed(digits)} ± ${doubt.toFixed(digits)} mm`;
}

function askForReference() {
  return dialog("Make this ruler a reference", (close) => {
    const length = h("input", { inputmode: "decimal", "aria-label": "Centimetres", placeholder: "Centimetres between the two ticks" });
    const name = h("input", { "aria-label": "Name", placeholder: "A name for the design" });
    const run = () => {
      const cm = Number(length.value.replace(",", "."));
      if (!(cm > 0)) length.focus();
      else if (!name.value.trim()) name.focus();
      else close({ cm, name: name.value });
    };
    return { content: [length, name, h("button.main", { onclick: run }, "Save")], commands: [{ key: "Enter", run }] };
  });
}

export async function showScale({ id, size, scale }) {
  const photo = photoViewer(id, size, []);
  const [line, said] = [h("path.distance"), h("b", { role: "status" })];
  photo.svg.append(...(scale.px_per_cm ? [lattice(scale, size)] : []), line);
  let ends = [];
  const draw = () => {
    const arm = Math.max(...size) / 200;
    const crosses = ends.map(([x, y]) => `M${x - arm} ${y}h${2 * arm}M${x} ${y - arm}v${2 * arm}`);
    line.setAttribute("d", crosses.join("") + (ends.length === 2 ? `M${ends.join("L")}` : ""));
    fill(said, ends.length === 2 && distanceInWords(ends, scale));
  };
  const add = (point) => ((ends = [...(ends.length === 1 ? ends : []), point]), draw());
  let pressed;
  photo.onpointerdown = (event) => (pressed = [event.clientX, event.clientY]);
  photo.onclick = (event) => apart([pressed, [event.clientX, event.clientY]]) <= STILL && add(pointOn(photo, event));
  const nudge = (way) => (event) => {
    if (!ends.length) add(size.map((side) => side / 2));
    ends.push(ends.pop().map((at, axis) => at + way[axis] * (event.shiftKey ? Math.max(...size) / 50 : 1)));
    draw();
  };

  const marks = await dialog(scaleInWords(scale), (close) => {
    const mark = () => (ends.length === 2 ? close(true) : fill(said, "Click two ticks that lie far apart first."));
    const hint = h("small", "Click two points. The arrows move the last, faster with Shift, and Space begins the next.");
    const isCurator = session.person.is_curator;
    return {
      content: [photo, h("div.row", said, hint, isCurator && h("button.end", { onclick: mark }, "Make this ruler a reference"))],
      commands: [
        ...viewerCommands(() => [photo]),
        ...Object.entries(ARROWS).map(([key, way]) => ({ key, repeats: true, run: nudge(way) })),
        { key: " ", run: () => add(ends.at(-1) ?? size.map((side) => side / 2)) },
        isCurator && { key: "Enter", run: mark },
      ],
    };
  }, "wide");
  const reference = marks && (await askForReference());
  if (!reference) return;
  await save("ruler", { image: id, ends, ...reference });
  notify("The reference is saved. Photos get their scale from it when they are next run or reprocessed.");
}
