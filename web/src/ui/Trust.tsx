import { ShieldCheck } from "lucide-react";
import { useContext, useEffect, useRef, useState } from "react";
import { postChange } from "../api/events";
import { useAction } from "../api/hooks";
import { ProjectDir } from "../api/project";
import type { Schemas, TrustOffer } from "../api/types";
import { spelledOut } from "../format";
import { Button } from "./Button";

export function TrustList({ requests }: { requests: Schemas["TrustRequest"][] }) {
  const inProject = `${useContext(ProjectDir)}/`;
  return (
    <ul className="trust-list">
      {requests.map(({ file = "", line, what, effect, value, scripts }, i) => (
        <li key={i}>
          <p>
            <strong>{what}</strong> {effect}
          </p>
          {value && <pre className="verbatim">{spelledOut(value)}</pre>}
          <p className="muted small">
            {spelledOut(file.startsWith(inProject) ? file.slice(inProject.length) : file)}
            {line ? `:${line}` : ""}
            {scripts && ` · with the scripts ${spelledOut(scripts.join(", "))}`}
          </p>
        </li>
      ))}
    </ul>
  );
}

interface QuestionProps {
  offer: TrustOffer;
  /** It stands in the place of something that was asked for. */
  refusal?: boolean;
  onTrusted?: () => void;
}

/** Asks for a yes to one list. The yes names that list, so it covers nothing that has changed since. */
export function TrustQuestion({ offer, refusal = true, onTrusted }: QuestionProps) {
  const [trusted, setTrusted] = useState<string>();
  const trust = useAction(async () => {
    await postChange("/api/trust", { digest: offer.digest });
    setTrusted(offer.digest);
    onTrusted?.();
  });
  // In a dialog the list may come below the fold, where a refusal would look like nothing at all.
  const box = useRef<HTMLElement>(null);
  useEffect(() => {
    if (refusal) box.current?.scrollIntoView({ block: "nearest" });
  }, [refusal]);
  const done = trusted === offer.digest;
  return (
    <section ref={box} className="trust card padded stack" aria-label="Trust">
      <h2 role="alert">The project's files ask for your trust</h2>
      <TrustList requests={offer.requests} />
      <div className="row wrap">
        {/* It keeps the focus once it has been used, which a disabled button would drop. */}
        <Button icon={ShieldCheck} aria-disabled={done || trust.busy} onClick={() => done || trust.run()}>
          {done ? "Trusted" : "Trust this list"}
        </Button>
        <span role="status" className={trust.error ? "field-error" : "muted small"}>
          {trust.error?.message ??
            (done ? "Nothing has been started. You can try again now." : "It is allowed until it changes.")}
        </span>
      </div>
    </section>
  );
}
