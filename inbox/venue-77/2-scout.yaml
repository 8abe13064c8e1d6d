title: Shortlist rooms for the spring workshop
trace_id: venue-77
step: 2
from: scout
to: booker
handed_off_at: 2026-12-30T08:34:00Z
release_pin: 2026.12.4
facts:
  - {id: day, text: Workshop day, value: 2027-03-18, source: form}
  - {id: guests, text: Guests, value: 45, source: form}
  - {id: room, text: Best room, value: Old Mill loft, source: quote}
constraints:
  - Every room must be step-free
  - Stay within 3200 EUR
open_questions: []
answered:
  - {id: lunch, text: "Is lunch part of the budget?", answer: "No", source: reply}
sources:
  - {id: form, ref: request form 2291}
  - {id: quote, ref: quote Q-118 from the Old Mill}
  - {id: reply, ref: organiser's reply of 30 December}
