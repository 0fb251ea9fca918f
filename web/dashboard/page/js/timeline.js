// Which node ran which shard. The view holds a number of tasks, not a length of time,
// so it suits tasks of a millisecond and of a minute alike.

import * as api from "./api.js";
import { COLOURS } from "./chart.js";
import { announce, byId, element, keyedRows, setText, show } from "./dom.js";
import { clock, count, duration } from "./format.js";
import { layOut, roundDuration } from "./lanes.js";
import { refresher } from "./refresher.js";
import { hasEnded, isOnSites } from "./store.js";
/** @import { Bar, Lane } from "./lanes.js" */
/** @import { Store } from "./store.js" */

/** @typedef {"job" | "trial" | "round"} Colouring */

const TRACK_PX = 20;
const TALLEST_LANE_PX = 96;

/** @param {Store} store */
export function showTimeline(store) {
  const scope = byId("timeline-scope", HTMLSelectElement), length = byId("timeline-length", HTMLSelectElement);
  const pause = byId("timeline-pause", HTMLInputElement), lanes = byId("lanes");
  /** @type {Bar[]} */
  let bars = [];
  /** @type {number[]} */
  let cuts = [];
  /** @type {Map<Bar, HTMLElement>} */
  const drawn = new Map();
  /** The task that the user is looking at. The view holds still meanwhile. @type {Bar | undefined} */
  let inspected;
  let drawnFor = "";

  const setLanes = keyedRows(lanes, (/** @type {Lane} */ lane) => lane.node, () => {
    const name = element("bdi"), strip = element("div", { class: "strip" });
    return {
      element: element("div", { class: "lane" }, name, strip),
      update(lane) {
        const height = Math.min(TRACK_PX, Math.max(3, TALLEST_LANE_PX / lane.tracks));
        setText(name, store.nodes.find((node) => node.address === lane.node)?.id || lane.node);
        name.title = lane.node;
        strip.style.height = `${height * lane.tracks}px`;
        strip.replaceChildren(...cuts.map(cutMark), ...lane.bars.map((bar) => {
          const box = barBox(bar, height, colouring());
          // A finger that comes down on a bar may be about to scroll, so only its tap counts.
          box.onpointerenter = (event) => event.pointerType !== "touch" && inspect(bar);
          box.onclick = () => inspect(bar);
          drawn.set(bar, box);
          return box;
        }));
      },
    };
  });

  /** @returns {Colouring} */
  function colouring() {
    if (scope.value === "all") return "job";
    return store.job(store.selected)?.kind === "sweep" ? "trial" : "round";
  }

  const view = () => JSON.stringify([scope.value === "job" ? store.selected : "", length.value]);
  const held = () => (pause.checked || inspected) && view() === drawnFor;

  const refresh = refresher(async () => {
    if (held()) return;
    const asked = view();
    const { spans } = await api.timeline(scope.value === "job" ? store.selected : "", Number(length.value));
    if (held() || asked !== view()) return;
    // Lanes come and go with the tasks. Never shrinking keeps the page below from jumping.
    lanes.style.minHeight = asked === drawnFor ? `${lanes.clientHeight}px` : "";
    drawnFor = asked;
    inspected = undefined;
    draw(spans ?? []);
  }, 1000);

  /** @param {import("./types.js").Span[]} spans */
  function draw(spans) {
    show(byId("timeline"), spans.length > 0, scope);
    setText(byId("timeline-empty"), spans.length > 0 ? "" : whyEmpty(scope.value === "job" ? store.job(store.selected) : undefined));
    if (spans.length === 0) return;
    const layout = layOut(spans), unit = roundDuration(layout.extent / 5);
    ({ bars, cuts } = layout);
    drawn.clear();
    setLanes(layout.lanes);
    setText(byId("timeline-from"), clock(layout.from));
    setText(byId("timeline-to"), clock(layout.to));
    setText(byId("timeline-scale"), duration(unit));
    byId("timeline-scale").style.width = `${100 * unit / layout.extent}%`;
    inspect(undefined);
  }

  /** @param {Bar | undefined} bar */
  function inspect(bar) {
    inspected = bar;
    for (const [other, box] of drawn) {
      box.classList.toggle("inspected", other === bar);
      box.classList.toggle("faded", Boolean(bar) && (other.span.shard !== bar?.span.shard || other.span.job !== bar.span.job));
    }
    setText(byId("timeline-readout"), bar ? describe(bar) : legend(colouring(), bars, cuts));
  }

  function release() {
    inspect(undefined);
    refresh();
  }

  lanes.addEventListener("keydown", (event) => {
    if (event.key === "Escape") release();
    const last = bars.length - 1, at = inspected ? bars.indexOf(inspected) : undefined;
    const target = { ArrowLeft: (at ?? bars.length) - 1, ArrowRight: (at ?? -1) + 1, Home: 0, End: last }[event.key];
    if (target === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    const bar = bars[Math.max(0, Math.min(target, last))];
    inspect(bar);
    drawn.get(bar)?.scrollIntoView({ block: "nearest" });
    announce(describe(bar));
  });
  // A finger leaves as soon as it has tapped; its choice lasts until the focus moves on, or it scrolls.
  lanes.addEventListener("pointerleave", (event) => event.pointerType !== "touch" && release());
  lanes.addEventListener("blur", release);
  addEventListener("pointercancel", () => inspected && release());
  for (const control of [scope, length, pause]) control.addEventListener("change", () => refresh(true));
  store.on(["selection"], () => refresh(true));
  store.on(["jobs", "nodes"], refresh);
}

/** @param {Bar} bar @param {number} height @param {Colouring} colouring */
function barBox({ span, left, width, track, label, clipped }, height, colouring) {
  const [job, trial] = span.job.split("/").map(Number);
  const colour = { job: job % COLOURS, trial: trial % COLOURS, round: 2 * (span.round % 2) }[colouring] || 0;
  const box = element("span", { class: clipped ? "task clipped" : "task", "data-outcome": span.outcome });
  if (height === TRACK_PX) box.append(element("span", {}, label));
  box.style.setProperty("--colour", `var(--series-${colour})`);
  Object.assign(box.style, { left: `${100 * left}%`, width: `${100 * width}%`, top: `${track * height}px`, height: `${height - 1}px` });
  return box;
}

/** @param {number} left */
function cutMark(left) {
  const mark = element("span", { class: "cut" });
  mark.style.left = `${100 * left}%`;
  return mark;
}

/** @param {Bar} bar */
function describe({ span, lasted }) {
  return `${span.shard} on ${span.node} · job ${span.job.replace("/", ", trial ")}, round ${count(span.round)} · ${duration(lasted)} · ${span.outcome}`;
}

/** @param {Colouring} colouring @param {Bar[]} bars @param {number[]} cuts */
function legend(colouring, bars, cuts) {
  const wasted = bars.some(({ span }) => span.outcome !== "done");
  return [
    `The colour changes with the ${colouring}.`,
    wasted && "A striped task's result was not used.",
    bars.some((bar) => bar.clipped) && "A task that fades out to the left began earlier.",
    cuts.length > 0 && "Dashes stand for a long pause.",
    "Point at a task, or use ← and →.",
  ].filter(Boolean).join(" ");
}

/** @param {import("./types.js").Job | undefined} job */
function whyEmpty(job) {
  if (job && isOnSites(job)) return `Job ${job.id} is on sites, so it gives the nodes no task.`;
  if (job && hasEnded(job)) return `None of job ${job.id}'s tasks are among the coordinator's most recent ones.`;
  return "Each task appears here when it ends. A task is one node training on one shard for one round.";
}
