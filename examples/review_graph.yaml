# troupe run -c examples/review_graph.yaml review "Announce that the office is closed on Friday."
# troupe graph -c examples/review_graph.yaml review
defaults:
  model: ${TROUPE_MODEL:-local/rules}

limits:
  max_steps: 8

agents:
  - name: author
    system_prompt: Write what is asked. Where the reviewer has spoken, write it again with the notes in mind.
    output_key: draft

  - name: reviewer
    system_prompt: Judge the latest draft for clarity.
    output_key: review
    output_schema:
      type: object
      properties:
        verdict: { enum: [accept, revise] }
        notes: { type: string }
      required: [verdict, notes]

  - name: publisher
    system_prompt: "Reply with this text alone, with its spelling corrected: {{ vars.draft }}"

workflows:
  - name: review
    type: graph
    entry: author
    edges:
      - { from: author, to: reviewer }
      - { from: reviewer, to: author, when: vars.review.verdict == "revise" }
      - { from: reviewer, to: publisher }
