import { url } from "../api/client";
import { useFiles } from "../api/files";
import type { Answer } from "../api/types";
import { ErrorNotice, Markdown } from "../ui";

export function Plan({ item }: { item: string }) {
  const { data, error } = useFiles<Answer<"/api/work/{item}/plan">>(url`/api/work/${item}/plan`);
  return (
    <section className="card padded stack" aria-label="Plan">
      <h2>Plan</h2>
      <ErrorNotice error={error} />
      {data &&
        (data.text ? (
          <Markdown text={data.text.replace(/^# Plan\n/, "")} />
        ) : (
          <p className="muted">No plan has been written yet.</p>
        ))}
    </section>
  );
}
