import "./spend.css";
import { ChartColumn } from "lucide-react";
import type { ReactNode } from "react";
import { useSearchParams } from "wouter";
import { url } from "../api/client";
import { useQuery } from "../api/hooks";
import type { Answer } from "../api/types";
import { count, dollars, plural } from "../format";
import { Price } from "../runs/Price";
import { createSavedStore, useStore } from "../store";
import { Button, Empty, Loaded, Notice, Page, Select } from "../ui";
import { BarChart, DayChart, type Total } from "./charts";

type Spending = Answer<"/api/spend">;

/** How the server marks what rehearsals would have cost. */
const fakeMark = " (fake)";
const periods = [7, 30, 90].map((days) => ({ value: String(days), label: `Last ${days} days` }));
const sources = [
  { value: "live", label: "Live runs" },
  { value: "fake", label: "Rehearsals" },
];

const savedPeriod = createSavedStore("rein.spend.days");

export function SpendPage() {
  const [params, setParams] = useSearchParams();
  const saved = useStore(savedPeriod);
  const days = [params.get("days"), saved].find((asked) => periods.some(({ value }) => value === asked)) ?? "30";
  const source = params.get("runs") === "fake" ? "fake" : "live";
  const setSource = (runs: string) => setParams({ days, runs }, { replace: true });
  const setDays = (days: string) => {
    savedPeriod.set(days);
    setParams({ days, runs: source }, { replace: true });
  };
  const query = useQuery<Spending>(url`/api/spend?days=${days}`, { live: true, keep: true });
  const fake = source === "fake";
  const unmeasured = query.data?.unmeasured_takeovers;
  const filters = (
    <>
      <Select label="Runs" hideLabel options={sources} value={source} onChange={setSource} />
      <Select label="Period" hideLabel options={periods} value={days} onChange={setDays} />
    </>
  );
  return (
    <Page title="Spend" actions={filters}>
      {query.data?.stale && <Notice tone="warn">{query.data.stale}</Notice>}
      {unmeasured && !fake && (
        <Notice tone="warn">This leaves out {plural(unmeasured, "takeover")} of unknown cost.</Notice>
      )}
      <Loaded query={query}>
        {(spending) =>
          (fake ? spending.fake : spending.total).calls > 0 ? (
            <Charts spending={spending} fake={fake} />
          ) : (
            <div className="card">
              <Empty
                icon={ChartColumn}
                title={`Nothing was spent in the last ${spending.span} days`}
                actions={
                  !fake &&
                  spending.fake.calls > 0 && (
                    <Button onClick={() => setSource("fake")}>See what rehearsals would have cost</Button>
                  )
                }
              >
                Every call of a model is counted here, by day, by flow and by model.
              </Empty>
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}

function Charts({ spending, fake }: { spending: Spending; fake: boolean }) {
  const total = fake ? spending.fake : spending.total;
  const chosen = (totals: Total[]) =>
    totals
      .filter(({ name = "" }) => name.endsWith(fakeMark) === fake)
      .map(({ name = "", ...total }) => ({ ...total, name: name.replace(fakeMark, "") }));
  const figures = {
    Total: <Price {...total} />,
    "Daily average": dollars(total.usd / spending.span),
    "Model calls": count(total.calls),
    Tokens: count(total.input_tokens + total.output_tokens),
  };
  return (
    <>
      {fake && <Notice>A rehearsal calls no model. None of this was spent.</Notice>}
      {total.unpriced && (
        <Notice tone="warn">Some calls went to a model that has no price, and are counted at the dearest rate.</Notice>
      )}
      <dl className="figures">
        {Object.entries(figures).map(([name, value]) => (
          <div key={name} className="card padded">
            <dt className="muted small">{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      <Chart title="By day">
        <DayChart totals={chosen(spending.days)} span={spending.span} today={spending.today} />
      </Chart>
      <div className="chart-pair">
        <Chart title="By flow">
          <BarChart totals={chosen(spending.flows)} />
        </Chart>
        <Chart title="By model">
          <BarChart totals={chosen(spending.models)} />
        </Chart>
      </div>
    </>
  );
}

function Chart({ title, children }: { title: string; children: ReactNode }) {
  return (
    <section className="card padded stack" aria-label={title}>
      <h2>{title}</h2>
      {children}
    </section>
  );
}
