import { KeyRound } from "lucide-react";
import { useState, type FormEvent } from "react";
import { refusedToken, token } from "../api/token";
import { Button, Empty, TextField } from "../ui";

export function TokenPage({ refused }: { refused: boolean }) {
  const [text, setText] = useState("");
  const submit = (event: FormEvent) => {
    event.preventDefault();
    const given = text.trim();
    token.set((URL.canParse(given) && new URL(given).searchParams.get("token")) || given);
    refusedToken.set("");
  };
  return (
    <main className="token-page">
      <h1 className="unseen">rein</h1>
      <div className="card">
        <Empty
          icon={KeyRound}
          tone={refused ? "warn" : "accent"}
          title={refused ? "This token is not the server's" : "This page needs its token"}
        >
          Open the address that <code>rein serve</code> printed, or paste it here. The token is new each time that the
          server starts, unless <code>REIN_TOKEN</code> sets it.
        </Empty>
        <form className="row" onSubmit={submit}>
          <TextField
            label="Address or token"
            hideLabel
            placeholder="Address or token"
            required
            autoFocus
            autoComplete="off"
            value={text}
            onChange={setText}
          />
          <Button type="submit" variant="primary">
            Open
          </Button>
        </form>
      </div>
    </main>
  );
}
