import { obstacleOf, type RunRecord } from "../../eval/index.ts";
import type { DetailedRecord } from "../details.ts";
import type { RunTags } from "../overview/filter.ts";
import { momentText } from "../overview/overview.ts";
import { RUN_REPAIR_COLUMNS, runRepairs } from "../overview/repairs.ts";
import { gistOf } from "../overview/run.ts";
import { endingOf, markLabels } from "../wording.ts";
import { type RunItem, runListView } from "./list.ts";
import { type Content, html } from "./markup.ts";
import { runView } from "./run.ts";
import { foldView } from "./text.ts";
import { exportedReceiptView } from "./verify.ts";

export function recordListView<Run extends RunRecord>(
  records: readonly Run[],
  tagsOf: (record: Run) => RunTags,
): Content {
  return runListView(
    records.map((record) => runItem(record, tagsOf(record))),
    {
      filters: ["eval", "result", "marked", "task"],
      download: { label: "Download the findings", file: "findings.csv", columns: RUN_REPAIR_COLUMNS },
    },
  );
}

function runItem(record: RunRecord, tags: RunTags): RunItem {
  const { task, repeat, at, result, error } = record;
  const aside = [tags.eval, repeat === null ? momentText(at) : `repeat ${repeat}`].filter(Boolean).join(" · ");
  return {
    ending: endingOf(record),
    marks: markLabels(record),
    tags,
    title: task,
    aside,
    gist: result ? gistOf(result) : error ? obstacleOf(record) : "",
    body: html`${runView(record)}${receiptView(record)}`,
    repairs: runRepairs(record),
  };
}

function receiptView(record: DetailedRecord): Content {
  if (record.details !== undefined) return foldView("Verify its receipt", exportedReceiptView(record));
  return record.result && html`<p class="small unshown">For its steps: donewhen report ${record.run} -o run.html</p>`;
}
