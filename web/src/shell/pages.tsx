import type { LucideIcon } from "lucide-react";
import type { ComponentType } from "react";

interface PageEntry {
  /** A pattern of wouter's. The page reads its parameters with useParams. */
  path: string;
  component: ComponentType;
  /** Its entry in the navigation. */
  nav?: { label: string; icon: LucideIcon; badge?: ComponentType };
}

export const pages: PageEntry[] = [];
