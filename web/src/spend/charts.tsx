import { useState } from "react";
import type { Schemas } from "../api/types";
import { count, dollars, plural } from "../format";
import { Price } from "../runs/status";
import { Button } from "../ui";

export type Total = Schemas["Total"];

const barsAtFirst = 8;

/** The least round amount that is no less than usd, and whose half is round too. */
function ceiling(usd: number): number {
  const unit = 10 ** Math.floor(Math.log10(Math.max(usd, 0.001)));
  return unit * ([1, 2, 4, 6, 8].find((step) => step * unit >= usd) ?? 10);
}

/** The last days, oldest first, named as the server names them. */
function lastDays(days: number, now: number) {
  const format = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
  return Array.from({ length: days }, (_, i) => {
    const date = new Date(now);
    date.setDate(date.getDate() - (days - 1 - i));
    const name = [date.getFullYear(), date.getMonth() + 1, date.getDate()]
      .map((n) => String(n).padStart(2, "0"))
      .join("-");
    return { name, label: format.format(date) };
  });
}

export function DayChart({ totals, days, now }: { totals: Total[]; days: number; now: number }) {
  const top = ceiling(Math.max(0, ...totals.map(({ usd }) => usd)));
  const labelEvery = Math.ceil(days / 8);
  return (
    <div className="day-chart">
      <div className="scale" aria-hidden>
        {[top, top / 2, 0].map((usd) => (
          <span key={usd}>{dollars(usd)}</span>
        ))}
      </div>
      <ol>
        {lastDays(days, now).map(({ name, label }, i) => {
          const total = totals.find((total) => total.name === name);
          return (
            <li key={name} tabIndex={total && 0} aria-hidden={!total}>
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
              {(days - 1 - i) % labelEvery === 0 && (
                <span className="day" aria-hidden>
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
