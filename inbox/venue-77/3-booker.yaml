title: Prepare the booking for the spring workshop
trace_id: venue-77
step: 3
from: booker
to: organiser
handed_off_at: 2026-12-30T08:51:00Z
release_pin: 2026.12.4
facts:
  - {id: day, text: Workshop day, value: 2027-03-18, source: form}
  - {id: guests, text: Guests, value: 54}
  - {id: room, text: Best room, value: Old Mill loft, source: quote}
constraints:
  - Stay within 3200 EUR
open_questions: []
sources:
  - {id: form, ref: request form 2291}
  - {id: quote, ref: quote Q-118 from the Old Mill}
