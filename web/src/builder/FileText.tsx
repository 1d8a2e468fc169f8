import type { Preview } from "./api";

const mostLines = 5000;

/** The flow's files as saving would write them, with the lines that have problems marked. */
export function FileText({ preview: { texts, problems } }: { preview: Preview }) {
  return texts.map(({ name, text }) => {
    const own = problems.filter(({ file }) => file?.split(/[/\\]/).at(-1) === name);
    const marks = new Map(own.map((problem) => [problem.line, problem]));
    const lines = text.replace(/\n$/, "").split("\n");
    return (
      <section key={name} className="file-text" aria-label={name}>
        <h2 className="mono">{name}</h2>
        <pre>
          {lines.slice(0, mostLines).map((line, i) => (
            <span key={i} className={marks.get(i + 1)?.severity} title={marks.get(i + 1)?.message}>
              {line + "\n"}
            </span>
          ))}
        </pre>
        {lines.length > mostLines && (
          <p className="muted small">{lines.length - mostLines} more lines are not shown.</p>
        )}
      </section>
    );
  });
}
