task_id: DOC-12
owner: docs-agent
handed_off_at: 2026-12-29T13:02:00Z
task: Sort the warehouse glossary
claimed_result: 86 terms sorted in a draft beside the original
risk_tier: auto
risk_reason: a local draft
evidence:
  - check: the draft has the same 86 terms
    checked_by: term counter
    result: pass
changed: [drafts/glossary.md]
rollback: {how: discard the draft, who: docs team}
open_items: []
approved_by: rule drafts-only
