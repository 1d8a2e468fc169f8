import { count, dollars, plural } from "../format";
import { Facts, Section } from "../ui";
import type { Run } from "./types";

function takeoversOf({ takeover_usd: usd, unmeasured_takeovers: unmeasured }: Run["spend"]) {
  const sums = [usd && dollars(usd), unmeasured && `${plural(unmeasured, "takeover")} of unknown cost`].filter(Boolean);
  return sums.length > 0 && `${sums.join(", and ")}, outside the cap and the cost above`;
}

export function RunDetails({ run: { id, spend, workdir, branch, dir } }: { run: Run }) {
  return (
    <Section title="Details">
      <Facts
        of={{
          Run: <code>{id}</code>,
          "Model calls": count(spend.calls),
          Tokens: spend.calls > 0 && `${count(spend.input_tokens)} in, ${count(spend.output_tokens)} out`,
          "Without a price": spend.unpriced.join(", "),
          Billing: spend.list_price_equivalent
            ? "On a subscription: the cost is at list prices, and is not a bill"
            : spend.list_price_usd !== undefined &&
              `${dollars(spend.list_price_usd)} of it is on a subscription, at list prices`,
          Takeovers: takeoversOf(spend),
          "Work folder": <code>{workdir}</code>,
          Branch: branch && <code>{branch}</code>,
          Record: <code>{dir}</code>,
        }}
      />
    </Section>
  );
}
