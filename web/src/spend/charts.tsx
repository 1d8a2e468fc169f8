import { useState } from "react";
import type { Schemas } from "../api/types";
import { count, dollars, plural } from "../format";
import { Price } from "../runs/Price";
import { Button } from "../ui";

export type Total = Schemas["Total"];

const barsAtFirst = 8;

/** The least round amount that is no less than usd, and whose half is round too. */
function ceiling(usd: number): number {
  const unit = 10 ** Math.floor(Math.log10(Math.max(usd, 0.001)));
  return unit * ([1, 2, 4, 6, 8].find((step) => step * unit >= usd) ?? 10);
}

const dayMs = 86_400_000;

/** Every day of a period. The server's dates are read as dates alone, so the browser's zone has no part in them. */
function daysOf(totals: Total[], span: number, today: string) {
  const format = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", timeZone: "UTC" });
  const first = Date.parse(today) - (span - 1) * dayMs;
  // A process in a zone that is ahead of the server's charges a day that is yet to come here.
  const last = Math.max(Date.parse(today), ...totals.map(({ name = today }) => Date.parse(name)));
  return Array.from({ length: (last - first) / dayMs + 1 }, (_, i) => {
    const date = new Date(first + i * dayMs);
    return { name: date.toISOString().slice(0, 10), label: format.format(date) };
  });
}

export function DayChart({ totals, span, today }: { totals: Total[]; span: number; today: string }) {
  const days = daysOf(totals, span, today);
  const top = ceiling(Math.max(0, ...totals.map(({ usd }) => usd)));
  const labelEvery = Math.ceil(days.length / 8);
  return (
    <div className="day-chart">
      <div className="scale" aria-hidden>
        {[top, top / 2, 0].map((usd) => (
          <span key={usd}>{dollars(usd)}</span>
        ))}
      </div>
      <ol>
        {days.map(({ name, label }, i) => {
          const total = totals.find((total) => total.name === name);
          const tick = (days.length - 1 - i) / labelEvery;
          return (
            <li
              key={name}
              className={i < days.length / 2 ? "early" : undefined}
              tabIndex={total && 0}
              aria-hidden={!total}
            >
              {total && (
                <div className="column" style={{ height: `${(100 * total.usd) / top}%` }}>
                  <span className="tip card">
                    {label}:{" "}
                    <strong>
                      <Price {...total} />
                    </strong>
                    , {plural(total.calls, "call")}
                  </span>
                </div>
              )}
              {Number.isInteger(tick) && (
                <span className={tick % 3 === 0 ? "day" : "day minor"} aria-hidden>
                  {label}
                </span>
              )}
            </li>
          );
        })}
      </ol>
    </div>
  );
}

export function BarChart({ totals }: { totals: Total[] }) {
  const [all, setAll] = useState(false);
  const sorted = totals.toSorted((a, b) => b.usd - a.usd);
  const top = sorted[0]?.usd || 1;
  return (
    <>
      <ol className="bar-chart stack">
        {(all ? sorted : sorted.slice(0, barsAtFirst)).map((total) => (
          <li key={total.name} title={`${count(total.input_tokens)} tokens in, ${count(total.output_tokens)} out`}>
            <div className="row">
              <span className="truncate grow">{total.name}</span>
              <span className="muted small">{plural(total.calls, "call")}</span>
              <strong>
                <Price {...total} />
              </strong>
            </div>
            <div className="meter tone-accent">
              <span style={{ width: `${(100 * total.usd) / top}%` }} />
            </div>
          </li>
        ))}
      </ol>
      {!all && sorted.length > barsAtFirst && (
        <Button variant="quiet" onClick={() => setAll(true)}>
          Show all {count(sorted.length)}
        </Button>
      )}
    </>
  );
}
