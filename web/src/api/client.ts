import { refusedToken, token } from "./token";
import type { Problem, Schemas, TrustOffer } from "./types";

/** A refusal by the server. Status 0 means that it could not be reached. */
export class ApiError extends Error {
  constructor(
    message: string,
    readonly status: number,
    readonly problems: Problem[] = [],
    /** What the project would have to be trusted with. */
    readonly untrusted?: TrustOffer,
  ) {
    super(message);
  }
}

export function asError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(String(thrown));
}

/** Builds an address, escaping each value that is put in it. */
export function url(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw({ raw: parts }, ...values.map(encodeURIComponent));
}

export async function send(path: string, init: RequestInit = {}): Promise<Response> {
  const sent = token.get();
  const response = await fetch(path, { ...init, headers: { Authorization: `Bearer ${sent}` } }).catch(() => {
    throw new ApiError("The server does not answer. Is rein serve still running?", 0);
  });
  if (response.ok) return response;
  if (response.status === 401) refusedToken.set(sent);
  const refusal = (await response.json().catch(() => ({}))) as Partial<Schemas["Failure"]>;
  throw new ApiError(refusal.error ?? response.statusText, response.status, refusal.problems, refusal.untrusted);
}

async function request<T>(method: string, path: string, body?: unknown, signal?: AbortSignal): Promise<T> {
  const response = await send(path, { method, body: JSON.stringify(body), signal });
  return (await response.json()) as T;
}

export const get = <T>(path: string, signal?: AbortSignal) => request<T>("GET", path, undefined, signal);
export const post = <T>(path: string, body?: unknown, signal?: AbortSignal) => request<T>("POST", path, body, signal);
export const put = <T>(path: string, body?: unknown, signal?: AbortSignal) => request<T>("PUT", path, body, signal);
