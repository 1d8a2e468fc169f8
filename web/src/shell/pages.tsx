import {
  Activity,
  CalendarClock,
  ChartColumn,
  Inbox,
  ListChecks,
  Scale,
  ShieldCheck,
  SquareKanban,
  Workflow,
  type LucideIcon,
} from "lucide-react";
import type { ComponentType } from "react";
import { BoardPage } from "../board/BoardPage";
import { BuilderPage, FlowsPage } from "../builder";
import { ComparisonPage } from "../compare/ComparisonPage";
import { ComparisonsPage } from "../compare/ComparisonsPage";
import { InboxCount, InboxPage } from "../inbox/InboxPage";
import { RunPage } from "../runs/RunPage";
import { RunsPage } from "../runs/RunsPage";
import { SchedulesPage } from "../schedules/SchedulesPage";
import { SpendPage } from "../spend/SpendPage";
import { TrustPage } from "../trust/TrustPage";
import { WorkPage } from "../work/WorkPage";

interface PageEntry {
  /** A pattern of wouter's. The page reads its parameters with useParams. */
  path: string;
  component: ComponentType;
  /** Its entry in the navigation. */
  nav?: { label: string; icon: LucideIcon; badge?: ComponentType };
}

export const pages: PageEntry[] = [
  { path: "/flows", component: FlowsPage, nav: { label: "Flows", icon: Workflow } },
  { path: "/flows/:name", component: BuilderPage },
  { path: "/runs", component: RunsPage, nav: { label: "Runs", icon: Activity } },
  { path: "/runs/:id", component: RunPage },
  { path: "/inbox", component: InboxPage, nav: { label: "Inbox", icon: Inbox, badge: InboxCount } },
  { path: "/work", component: WorkPage, nav: { label: "Work", icon: ListChecks } },
  { path: "/board", component: BoardPage, nav: { label: "Board", icon: SquareKanban } },
  { path: "/schedules", component: SchedulesPage, nav: { label: "Schedules", icon: CalendarClock } },
  { path: "/spend", component: SpendPage, nav: { label: "Spend", icon: ChartColumn } },
  { path: "/comparisons", component: ComparisonsPage, nav: { label: "Comparisons", icon: Scale } },
  { path: "/comparisons/:id", component: ComparisonPage },
  { path: "/trust", component: TrustPage, nav: { label: "Trust", icon: ShieldCheck } },
];
