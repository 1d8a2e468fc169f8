import { createSavedStore, createStore, useStore } from "../store";

export const token = createSavedStore("rein.token");

/** The token that the server last turned down. */
export const refusedToken = createStore("");

/** Whether the page has no token that the server may accept. */
export function useLocked(): boolean {
  const current = useStore(token);
  return useStore(refusedToken) === current || current === "";
}

/** Takes the token out of the address, so that it is in no bookmark or screenshot. */
export function adoptToken() {
  const address = new URL(location.href);
  const given = address.searchParams.get("token");
  if (given === null) return;
  token.set(given);
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}
