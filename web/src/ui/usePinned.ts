import { useEffect } from "react";
import { useSearchParams } from "wouter";

/**
 * A choice that is kept in the address. If the address has none, the fallback is written there, so that what is on the
 * page does not change under a person when new data would give another fallback.
 */
export function usePinned(name: string, fallback?: string): string | undefined {
  const [params, setParams] = useSearchParams();
  const asked = params.get(name);
  useEffect(() => {
    if (!asked && fallback) setParams({ ...Object.fromEntries(params), [name]: fallback }, { replace: true });
  }, [asked, fallback, name, params, setParams]);
  return asked || fallback;
}
