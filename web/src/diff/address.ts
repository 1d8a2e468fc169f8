import { url } from "../api/client";
import type { Part } from "./types";

export const changesAt = ({ run, step, since }: Part) => url`/api/runs/${run}/changes?step=${step}&since=${since}`;
