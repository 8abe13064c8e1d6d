receipt_version: "0.1"
run_id: run_5120
task_id: BI-57
handed_off_at: 2026-12-30T18:31:00Z
risk_tier: auto
agent: {name: report-agent, runtime: nightly-batch}
task:
  summary: Chart December's returns by supplier
  scope: ["tool:orders.query", "tool:chart.render", "tool:drive.save"]
  out_of_scope: [contacting suppliers]
actions:
  - {tool: orders.query, action_class: read, result: success, source: orders, data_class: customer_pii}
  - {tool: chart.render, action_class: write, result: success}
  - {tool: drive.save, action_class: write, result: success, sink: supplier-shared-folder}
state_changes: [one workbook in the supplier-shared-folder]
checks:
  run: ["totals against the ledger: passed"]
  skipped: []
outcome: {status: completed, review_needed: false, recovery: take the workbook out of the folder}
