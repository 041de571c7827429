// @ts-check
/* global document, window, uPlot */
"use strict";

/**
 * @typedef {Record<"recall" | "precision" | "f1" | "mae" | "sae" | "ea", number | null>} Scores
 * @typedef {{ name: string, on_watts: number, model: Scores, always_off: Scores, mean: Scores }} Scored
 * @type {{
 *   title: string, zone: string, appliances: string[], step: number, time: number[],
 *   series: (number | null)[][], days: { date: string, energy: number[] }[], scores: Scored[] | null
 * }}
 */
const data = JSON.parse(document.getElementById("data")?.textContent ?? "");
const main = document.querySelector("main") ?? document.body;
const names = [...data.appliances, "other"];
const palette = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7b52ab", "#8c6d31"];
/** @type {import("uplot")[]} */
const charts = [];

/** @param {number} index */
const colour = (index) => (index < data.appliances.length ? palette[index % palette.length] : "#b8c0ca");
/** @param {number | null} value @param {number} digits */
const fixed = (value, digits) => value?.toFixed(digits) ?? "undefined";
/** @param {number[]} values */
const sum = (values) => values.reduce((total, value) => total + value, 0);
const width = () => main.clientWidth - 48;

/**
 * All text goes in through `textContent`, so a name is never taken as markup.
 * @param {Element} parent @param {string} tag @param {string} [text]
 */
function add(parent, tag, text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text }));
}

/** @param {Element} parent @param {string[]} header @param {string[][]} rows */
function table(parent, header, rows) {
  const body = add(Object.assign(add(parent, "div"), { className: "table" }), "table");
  [header, ...rows].forEach((cells, index) => {
    const row = add(body, "tr");
    cells.forEach((cell) => add(row, index ? "td" : "th", cell));
  });
}

/** @param {Scored[]} scores */
function showScores(scores) {
  add(main, "h2", "Scores");
  const header = ["appliance", "on above (W)", "recall", "precision", "F1", "SAE", "EA"];
  const rows = scores.map(({ name, on_watts, model, always_off, mean }) => [
    name,
    fixed(on_watts, 0),
    ...[model.recall, model.precision, model.f1, model.sae, model.ea].map((score) => fixed(score, 3)),
    ...[model, always_off, mean].map(({ mae }) => fixed(mae, 1)),
  ]);
  table(main, [...header, "MAE (W)", "MAE, always off", "MAE, mean"], rows);
}

function showPower() {
  add(main, "h2", "Power");
  add(main, "p", `Watts, in means of ${data.step} s. Drag to zoom, and double-click to zoom out.`);
  /** @param {string} label @param {string} stroke @param {number} index @param {boolean} filled */
  const line = (label, stroke, index, filled) => ({
    values: data.series[index],
    style: { label, stroke, fill: filled ? `${stroke}55` : undefined, points: { show: false } },
  });
  const panels = [
    [line("whole home", "#5b6675", 0, true)],
    ...data.appliances.map((name, index) => [
      line(`${name}: estimate`, colour(index), 1 + 2 * index, true),
      line("submeter", "#1c2430", 2 + 2 * index, false),
    ]),
  ];
  const clock = new Intl.DateTimeFormat("sv-SE", { timeZone: data.zone, dateStyle: "short", timeStyle: "medium" });
  for (const lines of panels.map((panel) => panel.filter(({ values }) => values.length))) {
    /** @type {import("uplot").Options} */
    const options = {
      width: width(),
      height: 140,
      tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), data.zone),
      // "6/5" is another day on each side of the Atlantic.
      fmtDate: (template) => uPlot.fmtDate(template.replace("{M}/{D}", "{D} {MMM}").replace("/{YY}", " {YYYY}")),
      cursor: { sync: { key: "time" } },
      axes: [{ size: 44 }, { size: 60 }],
      series: [
        { label: "time", value: (_, seconds) => (seconds === null ? "" : clock.format(seconds * 1000)) },
        ...lines.map(({ style }) => style),
      ],
    };
    charts.push(new uPlot(options, [data.time, ...lines.map(({ values }) => values)], main));
  }
}

function showEnergy() {
  add(main, "h2", "Energy");
  const totals = names.map((_, index) => sum(data.days.map(({ energy }) => energy[index])));
  const share = (/** @type {number} */ total) => (sum(totals) > 0 ? `${fixed((100 * total) / sum(totals), 1)}%` : "");
  table(main, ["appliance", "kWh", "share"], totals.map((total, index) => [names[index], fixed(total, 2), share(total)]));

  add(main, "h2", "Energy by day");
  add(main, "p", "kWh. The first and last days, and days with gaps, count only the time that has data.");
  // Each bar is drawn at its running total, tallest first, which stacks them.
  const order = names.map((_, index) => index).reverse();
  /** @type {import("uplot").Options} */
  const options = {
    width: width(),
    height: 260,
    scales: { x: { time: false, range: (_, low, high) => [low - 0.6, high + 0.6] }, y: { range: (_, low, high) => [Math.min(low, 0), high * 1.05] } },
    axes: [{ space: 90, values: (_, ticks) => ticks.map((tick) => data.days[tick]?.date ?? ""), grid: { show: false } }, { size: 60 }],
    cursor: { points: { show: false } },
    series: [
      { label: "day", value: (_, day) => data.days[day]?.date ?? "" },
      ...order.map((index) => ({
        label: names[index],
        fill: colour(index),
        width: 0,
        points: { show: false },
        paths: uPlot.paths.bars?.({ size: [0.8, 120] }),
        /** @type {import("uplot").Series.Value} */
        value: (_chart, _total, _series, day) => (day === null ? "" : fixed(data.days[day].energy[index], 2)),
      })),
    ],
  };
  const stacked = order.map((index) => data.days.map(({ energy }) => sum(energy.slice(0, index + 1))));
  charts.push(new uPlot(options, [data.days.map((_, day) => day), ...stacked], main));
  const details = add(main, "details");
  add(details, "summary", "As a table");
  table(details, ["day", ...names], data.days.map(({ date, energy }) => [date, ...energy.map((part) => fixed(part, 2))]));
}

document.title = data.title;
add(main, "h1", data.title);
add(main, "p", `${data.days[0]?.date ?? ""} to ${data.days.at(-1)?.date ?? ""}, ${data.zone}`);
if (data.scores) showScores(data.scores);
showPower();
showEnergy();
window.addEventListener("resize", () => charts.forEach((chart) => chart.setSize({ width: width(), height: chart.height })));
