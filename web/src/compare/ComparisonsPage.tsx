import "./compare.css";
import { Scale } from "lucide-react";
import { Link } from "wouter";
import { url } from "../api/client";
import { useFiles } from "../api/files";
import { ago, count, folderName, plural } from "../format";
import { Empty, Loaded, Notice, Page, useNow } from "../ui";
import { marked, Standing } from "./parts";
import type { Listing } from "./types";

export function ComparisonsPage() {
  const query = useFiles<Listing>("/api/comparisons");
  return (
    <Page title="Comparisons">
      {query.data?.unreadable.map((why) => (
        <Notice key={why} tone="warn">
          {why}
        </Notice>
      ))}
      <Loaded query={query}>
        {({ comparisons }) => (
          <div className="card">
            {comparisons.length > 0 ? (
              <List comparisons={comparisons} />
            ) : (
              <Empty icon={Scale} title="Nothing has been compared yet">
                Try two models on your own commits:{" "}
                <code>rein compare fix-with-test --model low --model high --from-history 10</code>
              </Empty>
            )}
          </div>
        )}
      </Loaded>
    </Page>
  );
}

function List({ comparisons }: Pick<Listing, "comparisons">) {
  const now = useNow(false);
  return (
    <table className="table comparison-list">
      <thead>
        <tr>
          <th>Contenders</th>
          <th className="number">Cost</th>
        </tr>
      </thead>
      <tbody>
        {comparisons.map(({ id, status, contenders, project, done, planned, started, spent }) => (
          <tr key={id}>
            <td>
              <Link className="row-link" href={url`/comparisons/${id}`}>
                {contenders.map(({ name }) => name).join(" · ")}
              </Link>
              <div className="row wrap muted small">
                <Standing status={status} />
                {folderName(project)}, {count(done)} of {plural(planned, "trial")}, {ago(started, now)}
              </div>
            </td>
            <td className="number">{marked(spent.usd, spent)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
