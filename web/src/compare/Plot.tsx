import { useLayoutEffect, useRef, useState } from "react";
import { colourOf, Key, marked, percent } from "./parts";
import type { Score } from "./types";

const height = 320;
const margin = { top: 16, right: 32, bottom: 48, left: 48 };
const radius = 10;
const rates = [0, 0.25, 0.5, 0.75, 1];
const amounts = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD", maximumSignificantDigits: 3 });

/** Round amounts from zero to past the most, in about as many steps as are asked for. */
function ticks(most: number, steps: number): number[] {
  const rough = (most || 1) / steps;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * ([1, 2, 5].find((times) => times * unit >= rough) ?? 10);
  return Array.from({ length: Math.floor((most || 1) / step) + 2 }, (_, i) => i * step);
}

/** The plot is drawn at its real width, so that its text stays readable in a narrow window. */
function useWidth() {
  const ref = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(entry?.contentRect.width ?? 0));
    if (ref.current) observer.observe(ref.current);
    return () => observer.disconnect();
  }, []);
  return [ref, width] as const;
}

const meanCost = ({ cost, trials }: Score) => cost.usd / trials;

const describe = (score: Score) =>
  `${score.contender}: ${percent(score.passes / score.trials)} pass (${percent(score.low)} to ${percent(score.high)}), ` +
  `at ${marked(meanCost(score), score.cost)} a trial`;

/** Each contender's pass rate, with its interval, against what a trial cost it. */
export function Plot({ scores }: { scores: Score[] }) {
  const [ref, width] = useWidth();
  const [chosen, choose] = useState<string>();
  const costs = ticks(Math.max(...scores.map(meanCost)), width < 480 ? 2 : 5);
  const x = (usd: number) => margin.left + (usd / (costs.at(-1) ?? 1)) * (width - margin.left - margin.right);
  const y = (rate: number) => height - margin.bottom - rate * (height - margin.top - margin.bottom);
  // A contender that would cover an earlier one stands aside, and a line joins it to its place.
  const points: { score: Score; index: number; place: number; x: number; y: number }[] = [];
  for (const [index, score] of scores.entries()) {
    const place = x(meanCost(score));
    const point = { score, index, place, x: place, y: y(score.passes / score.trials) };
    const covers = (other: typeof point) =>
      Math.abs(other.x - point.x) < 4 || Math.hypot(other.x - point.x, other.y - point.y) < 2 * radius;
    while (points.some(covers)) point.x += place > width / 2 ? -4 : 4;
    points.push(point);
  }
  return (
    <div ref={ref} className="comparison-plot">
      <svg width={width} height={height} role="group" aria-label="Pass rate against the mean cost of a trial">
        <g className="axes" aria-hidden>
          {rates.map((rate) => (
            <g key={rate} transform={`translate(0 ${y(rate)})`}>
              <line x1={margin.left} x2={width - margin.right} />
              <text x={margin.left - 14} dy="0.35em" textAnchor="end">
                {percent(rate)}
              </text>
            </g>
          ))}
          {costs.map((usd) => (
            <text key={usd} x={x(usd)} y={y(0) + 24} textAnchor="middle">
              {amounts.format(usd)}
            </text>
          ))}
          <text x={(width + margin.left - margin.right) / 2} y={height - 4} textAnchor="middle">
            Mean cost of a trial
          </text>
        </g>
        {points.map(({ score, index, ...at }) => (
          <path
            key={score.contender}
            className={chosen && chosen !== score.contender ? "interval faded" : "interval"}
            style={colourOf(index)}
            d={`M${at.x - 5} ${y(score.low)}h10m-5 0V${y(score.high)}m-5 0h10M${at.x} ${at.y}H${at.place}m0 -3v6`}
          />
        ))}
        {points.map(({ score, index, ...at }) => (
          <g
            key={score.contender}
            className="point"
            style={colourOf(index)}
            transform={`translate(${at.x} ${at.y})`}
            role="img"
            aria-label={describe(score)}
            tabIndex={0}
            onFocus={() => choose(score.contender)}
            onBlur={() => choose(undefined)}
            onPointerEnter={() => choose(score.contender)}
            onPointerLeave={() => choose(undefined)}
          >
            <circle r={radius} />
            <text dy="0.35em" textAnchor="middle">
              {index + 1}
            </text>
          </g>
        ))}
      </svg>
      <ul aria-hidden>
        {scores.map((score, index) => (
          <li key={score.contender} className={chosen === score.contender ? "row chosen" : "row"}>
            <Key index={index} />
            {describe(score)}
          </li>
        ))}
      </ul>
    </div>
  );
}
