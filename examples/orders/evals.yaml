run: order
tools:
  charge: { receipt: R-1 }
  book: { booking: B-1 }
cases:
  - id: picked-up
    variables: { order: A-1, cents: 5900 }
    signals: { carrier: { tracking: P-7 } }
    tools: { confirm: {} }
    expect:
      - vars.parcel.tracking == "P-7"
      - calls.map(c, c.tool) == ["charge", "book", "confirm"]

  - id: carrier-never-comes
    variables: { order: A-1, cents: 5900 }
    tools: { undo book: {}, undo charge: {}, apologise: {} }
    expect:
      - calls.map(c, c.tool) == ["charge", "book", "undo book", "undo charge", "apologise"]
