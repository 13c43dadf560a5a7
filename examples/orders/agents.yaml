plugins: [./shop.ts]

agents: []

workflows:
  - name: cool_off
    type: wait
    for: 10s

  - name: picked_up
    type: wait
    signal: carrier
    timeout: 3d
    output_key: parcel
    schema: { type: object, properties: { tracking: { type: string } }, required: [tracking] }

  - name: fulfil
    type: sequential
    steps: [charge, cool_off, book, picked_up]
    undo: true

  - name: order
    type: graph
    input_schema:
      type: object
      properties: { order: { type: string }, cents: { type: integer, minimum: 1 } }
      required: [order, cents]
    entry: fulfil
    edges:
      - { from: fulfil, to: confirm }
      - { from: fulfil, to: apologise, on_error: true }
