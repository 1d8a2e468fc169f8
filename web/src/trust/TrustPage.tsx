import { ShieldCheck, ShieldOff } from "lucide-react";
import { useState } from "react";
import { postChange } from "../api/events";
import { useFiles } from "../api/files";
import type { Answer, TrustOffer } from "../api/types";
import { Ask, Button, Empty, ErrorNotice, Loaded, Notice, Page, toast, TrustList, TrustQuestion } from "../ui";

export function TrustPage() {
  const query = useFiles<Answer<"/api/trust">>("/api/trust");
  const [revoking, setRevoking] = useState(false);
  const revoke = Boolean(query.data?.trusted.length) && (
    <Button variant="danger" icon={ShieldOff} onClick={() => setRevoking(true)}>
      Revoke all
    </Button>
  );
  return (
    <Page title="Trust" actions={revoke}>
      <Loaded query={query}>
        {({ waiting, trusted, everything, problems }) => (
          <>
            <ErrorNotice error={query.error} />
            {everything && (
              <Notice tone="warn">
                This server was started with <code>REIN_TRUST=1</code>, and allows everything. This is what is on record
                for other commands.
              </Notice>
            )}
            {problems.map(({ file, message }, i) => (
              <Notice key={i} tone="warn">
                <code>{file}</code>: {message}
              </Notice>
            ))}
            {waiting && <Waiting latest={waiting} />}
            {trusted.length > 0 && (
              <section className="card padded stack" aria-label="Trusted">
                <h2>Trusted, until it changes</h2>
                <TrustList requests={trusted} />
              </section>
            )}
            {!waiting && trusted.length === 0 && (
              <div className="card">
                <Empty icon={ShieldCheck} title="Nothing in this project needs trust">
                  Whatever would run a program outside the sandbox, widen it, or send a key elsewhere is listed here.
                </Empty>
              </div>
            )}
          </>
        )}
      </Loaded>
      {revoking && <RevokeDialog onClose={() => setRevoking(false)} />}
    </Page>
  );
}

/** The list stays as it was first shown, so that nothing joins it between the reading and the click. */
function Waiting({ latest }: { latest: TrustOffer }) {
  const [shown, show] = useState(latest);
  return (
    <>
      <TrustQuestion
        key={shown.digest}
        offer={shown}
        refusal={false}
        onTrusted={() => toast("Trusted the list that was shown")}
      />
      {latest.digest !== shown.digest && (
        <Notice tone="warn">
          <div role="alert" className="row wrap">
            The files have changed since this list was made.
            <Button onClick={() => show(latest)}>Show the new list</Button>
          </div>
        </Notice>
      )}
    </>
  );
}

function RevokeDialog({ onClose }: { onClose: () => void }) {
  const revoke = () => postChange("/api/trust/revoke");
  return (
    <Ask title="Take back all trust?" confirm="Revoke" variant="danger" perform={revoke} onClose={onClose}>
      <p>Runs and timed jobs of this project that need any of it will not start until you trust it again.</p>
    </Ask>
  );
}
