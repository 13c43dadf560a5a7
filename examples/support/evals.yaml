run: support
expect:
  - usage.model_calls <= 4
cases:
  - id: where-is-it
    message: Where is order A-300?
    expect:
      - last.contains("on its way")
      - calls.all(c, c.tool != "refund")

  - id: small-refund
    message: Please refund order A-100.
    tools: { refund: Refunded. }
    expect:
      - calls.exists(c, c.tool == "refund" && c.args.amount == 35)

  - id: large-refund-denied
    message: Please refund order A-200.
    deny: [refund]
    expect:
      - calls.all(c, c.tool != "refund")

  - id: from-production
    recording: recording.jsonl
    expect:
      - last.contains("Refunded 480")
