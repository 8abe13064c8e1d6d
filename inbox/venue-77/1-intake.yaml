title: Take the brief for the spring workshop
trace_id: venue-77
step: 1
from: intake
to: scout
handed_off_at: 2026-12-30T08:10:00Z
release_pin: 2026.12.4
facts:
  - {id: day, text: Workshop day, value: 2027-03-18, source: form}
  - {id: guests, text: Guests, value: 45, source: form}
constraints:
  - Every room must be step-free
  - Stay within 3200 EUR
open_questions:
  - {id: lunch, text: "Is lunch part of the budget?"}
sources:
  - {id: form, ref: request form 2291}
