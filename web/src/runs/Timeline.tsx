import { Clock } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { url } from "../api/client";
import { useQuery } from "../api/hooks";
import type { Answer } from "../api/types";
import { dollars, duration, secondsBetween } from "../format";
import { Empty, Loaded, Pager, useNow } from "../ui";
import { runLink } from "./links";
import { StepName } from "./names";
import { describePass } from "./passes";
import { lookOf, StatusIcon } from "./status";
import type { Run, Span } from "./types";

const pageSize = 100;

export function Timeline({ run, chosen }: { run: Run; chosen: string }) {
  const [offset, setOffset] = useState(0);
  const query = useQuery<Answer<"/api/runs/{run}/timeline">>(
    url`/api/runs/${run.id}/timeline?offset=${offset}&limit=${pageSize}`,
    { live: true, keep: true },
  );
  return (
    <Loaded query={query}>
      {({ passes, total }) =>
        total === 0 ? (
          <Empty icon={Clock} title="Nothing has run yet" />
        ) : (
          <div className="stack padding">
            <Pager offset={offset} size={pageSize} total={total} onChange={setOffset} />
            <Bars run={run} passes={passes} chosen={chosen} />
          </div>
        )
      }
    </Loaded>
  );
}

function Bars({ run, passes, chosen }: { run: Run; passes: Span[]; chosen: string }) {
  const now = useNow(run.status === "running");
  const bars = passes.map((pass) => ({
    ...pass,
    start: secondsBetween(run.started, Date.parse(pass.time)),
    seconds: pass.outcome === "running" ? Math.max(secondsBetween(pass.time, now), 0) : pass.seconds,
  }));
  const first = bars[0]?.start ?? 0;
  const last = Math.max(...bars.map(({ start, seconds }) => start + seconds), first + 0.001);
  const share = (seconds: number) => `${(100 * seconds) / (last - first)}%`;
  return (
    <div className="card">
      <table className="table timeline">
        <thead>
          <tr>
            <th>Pass</th>
            <th>
              <div className="axis">
                <span>{duration(first)}</span>
                <span>{duration((first + last) / 2)}</span>
                <span>{duration(last)}</span>
              </div>
            </th>
            <th className="number">Took</th>
            <th className="number">Cost</th>
          </tr>
        </thead>
        <tbody>
          {bars.map((bar) => (
            <tr key={bar.seq} aria-current={chosen !== "" && bar.path === chosen}>
              <td>
                <div className="row">
                  <StatusIcon status={bar.outcome} />
                  <Link className="row-link grow" href={runLink(run.id, bar.path, bar.seq)}>
                    <StepName path={bar.path || "The run"} note={describePass(bar)} />
                  </Link>
                </div>
              </td>
              <td>
                <div
                  role="img"
                  aria-label={`${lookOf(bar.outcome).label}, from ${duration(bar.start)}`}
                  className={`span tone-${lookOf(bar.outcome).tone}`}
                  style={{ marginLeft: share(bar.start - first), width: share(bar.seconds) }}
                />
              </td>
              <td className="number muted">{duration(bar.seconds)}</td>
              <td className="number">{bar.charged > 0 && dollars(bar.charged)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
