import { plural } from "../format";
import { Button, useDraft } from "../ui";

interface Version {
  title: string;
  text: string;
}

const none: Version[] = [];

/** The versions that were not chosen in a flow's clashes. No file has them any more, and Undo ends with the tab. */
export const usePassedOver = (path: string) => useDraft(`passed over ${path}`, none);

export function PassedOver({ path }: { path: string }) {
  const { value: versions, set } = usePassedOver(path);
  if (versions.length === 0) return null;
  return (
    <details className="problems passed-over">
      <summary>{plural(versions.length, "version")} that you passed over</summary>
      <ul>
        {versions.map(({ title, text }, i) => (
          <li key={i}>
            <div className="row">
              <strong className="grow verbatim">{title}</strong>
              <Button variant="quiet" label={`Discard ${title}`} onClick={() => set(versions.toSpliced(i, 1))}>
                Discard
              </Button>
            </div>
            <pre className="code">{text}</pre>
          </li>
        ))}
      </ul>
    </details>
  );
}
