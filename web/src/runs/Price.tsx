import type { Cost } from "../api/types";
import { dollars } from "../format";

export function Price({ usd, estimated, unpriced }: Cost) {
  const doubt = unpriced
    ? "A model has no price, and is counted at the dearest rate"
    : estimated
      ? "Some usage is estimated"
      : undefined;
  return (
    <span title={doubt}>
      {doubt && "~"}
      {dollars(usd)}
    </span>
  );
}
